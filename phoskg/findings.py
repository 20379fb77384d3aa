"""What the graph and the live run say of the sites in a user's table."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cypher.connection import Database, Row
from cypher.errors import PhosKGError
from cypher.progress import say, stage
from kg_loader.files import open_documents
from kg_loader.proteome import common_name
from kg_loader.readers.uniprot import fasta_rows
from kg_loader.site_index import SiteIndex
from kg_loader.sitelists.claims import read_claims
from kg_loader.sitelists.columns import read_site_table
from kg_loader.sitelists.resolution import ListResolver, Outcome
from kg_loader.sites import Site, clean_accession
from kg_loader.user_table import UserTable, as_number
from ml.runs import Run
from phoskg.on_demand import OnDemand
from phoskg.querying import for_each_site

PREDICTIONS = 3
COMMON_DISEASES = 30  # A site without evidence of its own is scored against these, and its gene's CTD diseases.


@dataclass
class SiteList:
    """A user's table with each row's sites. `PhosKG.read_sites` makes one."""

    table: UserTable
    outcomes: list[Outcome]
    sites: dict[Site, Row]  # The properties that each has, or would have, as a node.
    how_read: str

    @property
    def summary(self) -> dict[str, int]:
        """How many rows met which fate."""
        return dict(Counter(outcome.status for outcome in self.outcomes).most_common())

    def log_fold_changes(self, column: str) -> np.ndarray:
        at = self.table.find(column)
        values = np.array(list(map(as_number, self.table.column(at))))
        if np.isnan(values).all():
            raise PhosKGError(f"The column '{column}' holds no numbers. Name the one with the fold changes.")
        logarithms = "log" in self.table.keys[at] or (values < 0).any()
        scale = "logarithms: 0" if logarithms else "ratios: 1"
        say(f"Reading '{column}' as {scale} is no change. {np.isnan(values).sum():,} rows have no number.")
        with np.errstate(divide="ignore"):
            return values if logarithms else np.log2(values)


def read_sites(
    index: SiteIndex,
    source: Path | bytes,
    name: str,
    columns: dict[str, str] | None = None,
    sheet: str | None = None,
    organism: str = "",
    orthologs: bool = False,
    fasta: Path | str | None = None,
) -> SiteList:
    table = read_site_table(source, name, columns or {}, sheet)
    records = (
        row for each in (open_documents(Path(fasta), str(fasta)) if fasta else ()) for _, row in fasta_rows(each)
    )
    searched = {clean_accession(row["header"].partition(" ")[0]): row["sequence"] for row in records}
    if fasta and not searched:
        raise PhosKGError(f"{fasta} holds no FASTA record. Give the protein database that was searched.")
    outcomes = ListResolver(index, common_name(organism), orthologs, searched).resolve(read_claims(table))
    sites = {site: index.row(site) for outcome in outcomes for site in outcome.sites}
    return SiteList(table.table, outcomes, sites, str(table))


def annotate(db: Database, run: Run | None, found: SiteList, fold_change: str | None) -> pd.DataFrame:
    changes = found.log_fold_changes(fold_change) if fold_change else None
    ids = {site: node["id"] for site, node in found.sites.items()}
    curated, kinases = (for_each_site(db, name, list(ids.values())) for name in ("curated-diseases", "site-kinases"))
    predicted, scores = (_predictions(db, run, found), _site_scores(run, ids)) if run else ({}, {})

    def column(by_site: dict, words: Callable[[Row], str]) -> list[str]:
        """One site's findings are split by `|`, and a row's sites by `;`."""
        texts = {id: " | ".join(map(words, rows)) for id, rows in by_site.items()}
        cells = ([texts.get(ids[site], "") for site in outcome.sites] for outcome in found.outcomes)
        return [";".join(parts) if any(parts) else "" for parts in cells]

    best = {id: rows[:1] for id, rows in predicted.items()}
    added = {
        "site": [";".join(ids[site] for site in outcome.sites) for outcome in found.outcomes],
        "status": [outcome.status for outcome in found.outcomes],
        "name": column({node["id"]: [node] for node in found.sites.values()}, lambda node: node["name"]),
        "diseases": column(
            curated,
            lambda row: _noted(
                row,
                row["direction"].replace("unknown", "direction unknown"),
                row["pmids"] and "PMID " + " ".join(row["pmids"]),
            ),
        ),
        "predictions": column(
            predicted, lambda row: f"{row['name']} (score {row['score']:.2g}, specificity {row['specificity']:.1f})"
        ),
        "reason": column(best, lambda row: row["reason"] or ""),
        "rests_on": column(best, lambda row: row["rests_on"]),
        "kinases": column(kinases, lambda row: _noted(row, "" if row["in_vivo"] else "in vitro only")),
        "site_score": column(scores, lambda row: f"{row['score']:.3f}"),
    }
    if changes is not None:
        added["agreement"] = [
            ";".join(parts)
            if any(parts := [_agreement(curated.get(ids[site], []), change) for site in outcome.sites])
            else ""
            for outcome, change in zip(found.outcomes, changes)
        ]
    return found.table.with_columns(pd.DataFrame(added, dtype=object).add_prefix("phoskg_"))


def _noted(row: Row, *notes: str) -> str:
    said = ", ".join(filter(None, [*notes, row["from_ortholog"] and f"seen on {row['from_ortholog']}"]))
    return f"{row['name']} ({said})" if said else row["name"]


def _agreement(curated: list[Row], change: float) -> str:
    ours = "up" if change > 0 else "down" if change < 0 else ""
    verdicts = (
        _noted(row, "agrees" if row["direction"] == ours else "opposite")
        for row in curated
        if ours and row["direction"] in ("up", "down")
    )
    return " | ".join(verdicts)


def _predictions(db: Database, run: Run, found: SiteList) -> dict[str, list[Row]]:
    nodes = list({node["id"]: node for node in found.sites.values()}.values())
    predicted = for_each_site(db, "top-diseases", [node["id"] for node in nodes], PREDICTIONS)
    if run.settings.model == "ranker" and (others := [node for node in nodes if node["id"] not in predicted]):
        with stage(f"Scoring {len(others):,} sites that the run did not publish"):
            table = OnDemand(run, others).top_diseases(PREDICTIONS, diseases=COMMON_DISEASES)
        columns = ["site", "name", "score", "specificity", "reason", "rests_on"]
        for cells in table[columns].astype(object).fillna("").to_numpy():
            predicted[cells[0]].append(dict(zip(columns, cells)))
    return predicted


def _site_scores(run: Run, ids: dict[Site, str]) -> dict[str, list[Row]]:
    scores = defaultdict(list)
    if ids and run.predictions("graphphos").exists():
        table = pd.read_parquet(run.predictions("graphphos"), columns=[*Site._fields, "score"])
        for *site, score in table.merge(pd.DataFrame(list(ids), columns=Site._fields)).to_numpy():
            scores[ids[Site(*site)]].append({"score": score})
    return scores

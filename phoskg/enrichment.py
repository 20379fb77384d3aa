"""`enrich`: from a user's chosen rows and the graph's site sets to the statistics."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cypher import bulk
from cypher.connection import Database
from cypher.errors import PhosKGError
from cypher.schema import loaded
from kg_loader.sitelists.resolution import POORLY_LOCALISED
from kg_loader.user_table import UserTable, as_number
from ml.enrichment import kinase_activity, over_representation
from ml.runs import Run
from phoskg.findings import SiteList

MIN_SPECIFICITY = 2
_OPERATORS = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_VIA_ORTHOLOGS = (
    f"-[:ORTHOLOG_OF*0..1]->(site:Psite) WHERE {loaded('r')} AND coalesce(site.organism, 'human') = 'human'"
)
_SETS = {
    "curated disease": f"MATCH (term:Disease)<-[r:ASSOCIATED_WITH]-(){_VIA_ORTHOLOGS}",
    "kinase": f"MATCH (term:Kinase {{organism: 'human'}})-[r:PHOSPHORYLATES]->(){_VIA_ORTHOLOGS}",
}
PREDICTED = "predicted disease"


@dataclass
class Enrichment:
    coverage: str  # Read this first: few measured sites have any annotation.
    terms: pd.DataFrame
    activity: pd.DataFrame | None  # Of kinases, given fold changes.


def site_sets(db: Database, run: Run | None) -> pd.DataFrame:
    """`evidence`, `id`, `term` and `site`: a row for each member of each set."""
    rows = [
        {"evidence": evidence, **row}
        for evidence, match in _SETS.items()
        for row in db.read(f"{match} RETURN term.id AS id, term.name AS term, collect(DISTINCT site.id) AS site")
    ]
    table = pd.DataFrame(rows, columns=["evidence", "id", "term", "site"]).explode("site")
    if run:
        # The run's folder answers far faster than a scan of its edges.
        wanted = [
            ("rank_for_site", ">", 0),
            ("specificity", ">=", MIN_SPECIFICITY),
            ("generic", "=", False),
            ("restates", "=", False),
        ]
        pairs = pd.read_parquet(run.predictions(run.settings.model), columns=["disease", "site"], filters=wanted)
        names = bulk.read_nodes(db, "Disease", ["name"]).set_index("id").name
        predicted = pd.DataFrame(
            {"evidence": PREDICTED, "id": pairs.disease, "term": pairs.disease.map(names), "site": pairs.site}
        )
        table = pd.concat([table, predicted.dropna()]).drop_duplicates(["id", "site"])
    return table.astype("str").sort_values(list(table), ignore_index=True)


def as_gmt(sets: pd.DataFrame) -> str:
    members = sets.groupby(["evidence", "term", "id"]).site.agg("\t".join)
    return "".join(
        f"{evidence}: {' '.join(term.split())} ({id})\t{id}\t{sites}\n"
        for (evidence, term, id), sites in members.items()
    )


def enrich(
    sets: pd.DataFrame, found: SiteList, where: Sequence[str], background: SiteList | None, fold_change: str | None
) -> Enrichment:
    if not (where or background or fold_change):
        raise PhosKGError(
            "Enrichment compares chosen sites with all that you measured. Choose rows with --where 'p < 0.05', or give "
            "the measured sites as --background FILE."
        )
    chosen = np.all([np.ones(len(found.outcomes), bool), *(_matching(found.table, each) for each in where)], axis=0)
    changes = found.log_fold_changes(fold_change) if fold_change else np.nan
    rows = pd.concat([_sites(found, chosen, changes), *([_sites(background, False, np.nan)] if background else [])])
    measured = rows.groupby(["site", "name", "gene"]).agg({"chosen": "any", "change": "mean"}).reset_index()
    if (where or background) and measured.chosen.nunique() < 2:
        raise PhosKGError(
            f"{measured.chosen.sum():,} of {len(measured):,} resolved sites are chosen, which leaves nothing to "
            "compare. Change --where or --background."
        )
    coverage = [f"{len(measured):,} sites on {measured.gene.nunique():,} genes are resolved and well localised"]
    coverage[0] += f"; {measured.chosen.sum():,} are chosen." if where or background else "."
    for evidence in *_SETS, PREDICTED:
        inside = measured.site.isin(sets.site[sets.evidence == evidence])
        share = inside.mean() if len(inside) else 0
        coverage.append(
            f"{inside.sum():,} ({share:.1%}) have a {evidence}"
            + (f", {measured.chosen[inside].sum():,} of them chosen." if where or background else ".")
        )
    terms = over_representation(measured, sets if where or background else sets[:0])
    return Enrichment(
        " ".join(coverage), terms, kinase_activity(measured, sets[sets.evidence == "kinase"]) if fold_change else None
    )


def _sites(found: SiteList, chosen: np.ndarray | bool, changes: np.ndarray | float) -> pd.DataFrame:
    cells = [
        (node["id"], node["name"], node["gene"] or node["protein"], picked, change if np.isfinite(change) else np.nan)
        for outcome, picked, change in zip(
            found.outcomes, *np.broadcast_arrays(chosen, changes, np.empty(len(found.outcomes)))[:2]
        )
        for node in map(found.sites.__getitem__, outcome.sites)
        if POORLY_LOCALISED not in outcome.remarks
    ]
    table = pd.DataFrame(cells, columns=["site", "name", "gene", "chosen", "change"])
    return table.astype({"site": "str", "chosen": bool, "change": float})


def _matching(table: UserTable, condition: str) -> np.ndarray:
    """`p < 0.05`, `|log2FC| >= 1` or `Significant = +`."""
    if not (parts := re.fullmatch(r"\s*(\|?)(.+?)\1\s*(<=|>=|!=|<|>|==?)\s*([^<>=]+?)\s*", condition)):
        raise PhosKGError(f"'{condition}' is no condition. Write it like 'p < 0.05' or '|log2FC| > 1'.")
    cells, compare, limit = (
        table.column(table.find(parts[2])),
        _OPERATORS[parts[3].replace("==", "=")],
        as_number(parts[4]),
    )
    if np.isnan(limit):
        if compare not in (operator.eq, operator.ne):
            raise PhosKGError(f"In '{condition}', {parts[4]} is no number.")
        return np.array([compare(cell.lower(), parts[4].lower()) for cell in cells], bool)
    values = np.array(list(map(as_number, cells)))
    return compare(abs(values) if parts[1] else values, limit) & ~np.isnan(values)

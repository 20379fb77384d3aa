"""Tables of site-disease pairs, as `score-pairs` and the benchmarks take them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cypher.errors import PhosKGError
from cypher.progress import say
from kg_loader.diseases import disease_id
from kg_loader.facts import Facts
from kg_loader.files import Row
from kg_loader.readers.layout import pmids
from kg_loader.readers.own import ASSOCIATIONS, DISEASE_KEYS, mention_in
from kg_loader.report import Skip
from kg_loader.site_index import SiteIndex
from kg_loader.sites import Site
from kg_loader.user_table import UserTable
from ml.graph import Graph

_LABELS = {"1": 1, "1.0": 1, "true": 1, "yes": 1, "0": 0, "0.0": 0, "false": 0, "no": 0}


@dataclass
class PairTable:
    table: UserTable
    pairs: pd.DataFrame  # For each row: `source` and `target` (-1 if not found), `label`, `pmids` and `problem`.

    def usable(self) -> pd.DataFrame:
        """As a graph's associations. They have a `label` only if some are negative."""
        pairs = self.pairs[self.pairs.problem == ""].drop(columns="problem").assign(direction="unknown")
        return pairs if (pairs.label == 0).any() else pairs.drop(columns="label")


def read_pairs(path: Path, graph: Graph, index: SiteIndex, labelled: bool = True) -> tuple[Graph, PairTable]:
    """The graph gains the sites that it lacks. Rows that cannot be used are counted on stderr."""
    table = UserTable.read(path, ASSOCIATIONS.fits, "`site` and `disease`")
    by_name = dict(zip(graph.diseases.name.str.lower(), graph.diseases.id))
    facts, cells, sites = Facts(), [], []
    for line, row in table.named_rows():
        if labelled and "label" in row and row["label"].lower() not in _LABELS:
            raise PhosKGError(f"{path.name}, line {line}: the label is '{row['label']}'. Write 1 or 0.")
        name, site, problem = row.first(*DISEASE_KEYS), "", ""
        try:
            sites.append(index.row(_site(row, index)))
            site = sites[-1]["id"]
        except Skip as reason:
            problem = str(reason)
        disease = disease_id(name) or by_name.get(name.lower(), "")
        cells.append(
            (site, disease, _LABELS.get(row["label"].lower(), 1), pmids(row.first("pmids", "pmid"), facts), problem)
        )
    graph = graph.with_sites(sites)
    pairs = pd.DataFrame(cells, columns=["source", "target", "label", "pmids", "problem"])
    pairs = pairs.assign(source=graph.rows("Psite", pairs.source), target=graph.rows("Disease", pairs.target))
    pairs["problem"] = np.where((pairs.problem == "") & (pairs.target < 0), "disease not in the graph", pairs.problem)
    for problem, count in pairs.problem[pairs.problem != ""].value_counts().items():
        say(f"{path.name}: {count:,} of {len(pairs):,} rows not used: {problem}")
    for remark, count in facts.file.notes.items():
        say(f"{path.name}: {count:,} {remark}")
    return graph, PairTable(table, pairs)


def _site(row: Row, index: SiteIndex) -> Site:
    if row["site"] in index.ids:
        return Site.of(row["site"])
    return index.resolve(mention_in(row, index)).site

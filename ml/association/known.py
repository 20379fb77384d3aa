"""What a graph knows of its sites and diseases, with a site's orthologues and isoforms taken as one."""

from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse

from cypher.schema import HUMAN
from ml.graph import EDGES, ENDS, Graph
from ml.matrices import as_matrix

ANNOTATIONS = ("PHOSPHORYLATES", "HAS_FUNCTION", "REGULATES")


def twins(graph: Graph) -> np.ndarray:
    """For each site, the human site that stands for it; itself if there is none."""
    twin, links = np.arange(len(graph.sites)), graph.edges["ORTHOLOG_OF"].drop_duplicates("source")
    twin[links.source] = links.target
    return twin


def merged(graph: Graph) -> Graph:
    """Evidence moved to the human twin, with `seen_in` naming the species where the human site has none of its own."""
    if "seen_in" in graph.pairs:
        return graph
    twin, organisms, tables = twins(graph), graph.sites.organism.to_numpy(), {}
    for name in "ASSOCIATED_WITH", *ANNOTATIONS:
        table, end = graph.edges[name], "source" if EDGES[name].source == "Psite" else "target"
        sites = table[end].to_numpy(int)
        table = table.assign(**{end: twin[sites]}, seen_in=np.where(twin[sites] == sites, "", organisms[sites]))
        table = table.sort_values([*ENDS, "seen_in"])
        if "pmids" in table:
            twice = table[table.duplicated(ENDS, keep=False)].groupby(ENDS).pmids
            joined = {ends: sorted(set(chain(*papers))) for ends, papers in twice}
            table["pmids"] = [joined.get(row[:2], row[2]) for row in zip(table.source, table.target, table.pmids)]
        tables[name] = table.drop_duplicates(ENDS)
    return graph.with_edges(**tables)


def positives(pairs: pd.DataFrame) -> pd.DataFrame:
    return pairs[pairs.label == 1] if "label" in pairs else pairs


def known_matrix(graph: Graph) -> sparse.csr_array:
    """[sites, diseases]"""
    return as_matrix(positives(graph.pairs), (len(graph.sites), len(graph.diseases)))


def genes(table: pd.DataFrame) -> np.ndarray:
    """A number for each site or protein, shared by those of one gene symbol in any species."""
    return pd.factorize(symbols(table), sort=True)[0]


def symbols(table: pd.DataFrame) -> pd.Series:
    entries = table.id[table.gene == ""].str.replace("[-_].*", "", regex=True)
    return table.gene.astype("str").mask(table.gene == "", entries).str.upper()


def annotation_counts(graph: Graph) -> np.ndarray:
    """[sites, 3]: kinases, functions and processes."""
    ends = (graph.edges[name]["source" if EDGES[name].source == "Psite" else "target"] for name in ANNOTATIONS)
    return np.column_stack([np.bincount(sites.to_numpy(int), minlength=len(graph.sites)) for sites in ends])


def sites_with_evidence(graph: Graph) -> np.ndarray:
    """The human sites that have a kinase, a function, a process, or a curated disease on their gene."""
    gene = genes(graph.sites)
    studied = annotation_counts(graph).any(axis=1) | np.isin(gene, gene[positives(graph.pairs).source])
    return np.flatnonzero(studied & may_be_human(graph))


def may_be_human(graph: Graph) -> np.ndarray:
    """For each site: it is human, or no source says."""
    return graph.sites.organism.isin([HUMAN, ""]).to_numpy()

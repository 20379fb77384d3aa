"""Hold out whole genes, so that no site, isoform or orthologue vouches for its twin."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from torch_geometric.data import HeteroData

TRAIN, VALIDATION, TEST = range(3)
SHARES = np.array([TEST, VALIDATION, TRAIN, TRAIN, TRAIN, TRAIN, TRAIN])


def gene_groups(data: HeteroData, label: str) -> np.ndarray:
    """A number for each site or protein, shared by those of one gene symbol and by genes with orthologous sites."""
    store = data[label]
    symbols = [(gene or id.split("-")[0].rsplit("_", 1)[0]).upper() for gene, id in zip(store.gene, store.ids)]
    genes, groups = np.unique(symbols, return_inverse=True)
    if label != "Psite":
        return groups
    ends = groups[data.orthologs.numpy()]
    links = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), (len(genes), len(genes)))
    return connected_components(links, directed=False)[1][groups]


def split_groups(groups: np.ndarray, marked: np.ndarray, seed: int) -> np.ndarray:
    """Each item's part. Groups with a `marked` item are dealt out on their own, so every part gets its share."""
    order = np.random.default_rng(seed).permutation(groups.max() + 1)
    has_mark = np.isin(order, groups[marked])
    parts = np.empty(len(order), dtype=int)
    for dealt in order[has_mark], order[~has_mark]:
        parts[dealt] = np.resize(SHARES, len(dealt))
    return parts[groups]

"""A protein as GraphPhos sees it: residues as nodes, contacts as edges."""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
import torch
from Bio.Data.IUPACData import protein_weights
from Bio.SeqUtils import ProtParamData
from torch import Tensor

from ml.residues import ALPHABET, tokens
from ml.settings import FEATURE_WIDTHS
from ml.site.proteins import Protein
from ml.site.structure import Fold, chain_pairs


@dataclass
class ResidueGraph:
    x: Tensor  # [residues, features]
    edge_index: Tensor


@cache
def _residue_tables() -> dict[str, Tensor]:
    """One-hot, and five principal components of physicochemical scales (zero for X)."""
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import scale

    charge = dict.fromkeys(ALPHABET, 0) | {"D": -1, "E": -1, "K": 1, "R": 1}
    scales = [*(getattr(ProtParamData, name) for name in ("kd", "Flex", "hw", "em", "ja")), protein_weights, charge]
    components = PCA(5, whiten=True).fit_transform(scale([[each[acid] for each in scales] for acid in ALPHABET[:-1]]))
    return {
        "letter": torch.eye(len(ALPHABET)),
        "physicochemical": torch.tensor(np.vstack([components, np.zeros(5)])).float(),
    }


def chain_graph(sequence: str, groups: tuple[str, ...], pssm: Tensor | None) -> ResidueGraph:
    """Without a structure, whose features are zero."""
    letters = tokens(sequence).long()
    known = {group: table[letters] for group, table in _residue_tables().items()} | {"pssm": pssm}
    columns = [
        torch.zeros(len(letters), FEATURE_WIDTHS[group]) if (x := known.get(group)) is None else x for group in groups
    ]
    return ResidueGraph(torch.cat(columns, dim=1), _both_ways(chain_pairs(len(letters))))


def with_structure(chain: ResidueGraph, protein: Protein, groups: tuple[str, ...]) -> ResidueGraph:
    spatial = _spatial(Protein("", protein.sequence, protein.structure, protein.backbone), groups)
    return ResidueGraph(chain.x + spatial.x, spatial.edge_index)


@lru_cache(1024)  # Each epoch asks again.
def _spatial(protein: Protein, groups: tuple[str, ...]) -> ResidueGraph:
    fold, columns = Fold(protein), [torch.zeros(len(protein.sequence), FEATURE_WIDTHS[group]) for group in groups]
    measures = {"contacts": fold.contacts, "secondary": fold.secondary, "exposure": fold.exposure}
    for group, column in zip(groups, columns):
        if group in measures:
            column[fold.placed] = torch.tensor(measures[group](), dtype=torch.float32)
    return ResidueGraph(torch.cat(columns, dim=1), _both_ways(fold.pairs))


def _both_ways(pairs: np.ndarray) -> Tensor:
    return torch.from_numpy(np.vstack([pairs, pairs[:, ::-1]]).T)

"""A protein as GraphPhos sees it: residues as nodes, contacts as edges."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from Bio.Data.IUPACData import protein_weights
from Bio.SeqUtils import ProtParamData
from scipy.spatial import KDTree
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale
from torch import Tensor

from ml.residues import ALPHABET, tokens

CONTACT_ANGSTROMS = 8
BURIAL_ANGSTROMS = 13
FEATURES = len(ALPHABET) + 5 + 4


@dataclass
class ResidueGraph:
    x: Tensor  # [residues, FEATURES]
    edge_index: Tensor


@cache
def _residue_table() -> Tensor:
    """One-hot, and five principal components of physicochemical scales (zero for X)."""
    charge = dict.fromkeys(ALPHABET, 0) | {"D": -1, "E": -1, "K": 1, "R": 1}
    scales = [*(getattr(ProtParamData, name) for name in ("kd", "Flex", "hw", "em", "ja")), protein_weights, charge]
    components = PCA(5, whiten=True).fit_transform(scale([[each[acid] for each in scales] for acid in ALPHABET[:-1]]))
    return torch.tensor(np.hstack([np.eye(len(ALPHABET)), np.vstack([components, np.zeros(5)])]), dtype=torch.float32)


def residue_graph(sequence: str, structure: Tensor | None = None) -> ResidueGraph:
    """`structure` is [residues, 4]: C-beta x, y, z and pLDDT, or NaN. Without it the graph is the chain."""
    count = len(sequence)
    pairs = np.column_stack([np.arange(count - 1), np.arange(1, count)])
    spatial = np.zeros((count, 4))
    if structure is not None:
        placed = np.flatnonzero(structure[:, 0].isfinite())
        atoms = KDTree(structure[placed, :3].numpy())
        touching = placed[atoms.query_pairs(CONTACT_ANGSTROMS, output_type="ndarray")]
        pairs = np.vstack([pairs, touching[touching[:, 1] - touching[:, 0] > 1]])
        contacts = np.bincount(pairs.ravel(), minlength=count)[placed]
        burial = atoms.query_ball_point(atoms.data, BURIAL_ANGSTROMS, return_length=True)
        spatial[placed] = np.column_stack(
            [np.ones(len(placed)), (structure[placed, 3].numpy() - 70) / 20, contacts / 5 - 1.5, burial / 15 - 1.5]
        )
    x = torch.cat([_residue_table()[tokens(sequence).long()], torch.tensor(spatial, dtype=torch.float32)], dim=1)
    return ResidueGraph(x, torch.from_numpy(np.vstack([pairs, pairs[:, ::-1]]).T))

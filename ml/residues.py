"""Amino acids as numbers."""

import numpy as np
import torch
from Bio.Align import substitution_matrices
from torch import Tensor

from cypher.schema import WINDOW_PAD

ALPHABET = "ACDEFGHIKLMNPQRSTVWYX"
PAD = len(ALPHABET)

_CODES = np.full(256, ALPHABET.index("X"), dtype=np.uint8)
_CODES[list((ALPHABET + WINDOW_PAD).encode())] = range(PAD + 1)


def tokens(text: str) -> Tensor:
    """Indexes into `ALPHABET`, with `PAD` past a protein's end."""
    return torch.from_numpy(_CODES[np.frombuffer(text.encode("ascii", "replace"), dtype=np.uint8)])


def blosum62() -> Tensor:
    """[22, 21]: a row for each token, scaled to about unit size; zeros for `PAD`."""
    matrix = substitution_matrices.load("BLOSUM62")
    return torch.tensor([*([matrix[a, b] / 2 for b in ALPHABET] for a in ALPHABET), [0] * PAD], dtype=torch.float32)

"""Relatives of a sequence, found by HMMER: for its PSSM, and to hold families out."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pyhmmer
import torch
from pyhmmer import easel, plan7
from scipy import sparse
from torch import Tensor

from ml.residues import ALPHABET, tokens

E_VALUE = 1e-3
PIECE = 1000  # Alignment takes memory for the product of two lengths.
KMER = 5
SHORTLIST = 30
_AMINO: Any = easel.Alphabet.amino()


class Library:
    """The sequences that a PSSM is built from."""

    def __init__(self, sequences: Sequence[str]) -> None:
        self.sequences = sorted(set(sequences) - {""})
        self.key = hashlib.sha256(" ".join(self.sequences).encode()).hexdigest()

    @cached_property
    def _by_kmer(self) -> sparse.csr_array:
        found = list(map(_kmers, self.sequences))
        bounds = np.cumsum([0, *map(len, found)])
        shape = len(ALPHABET) ** KMER, len(found)
        return sparse.csc_array((np.ones(bounds[-1], np.float32), np.concatenate(found), bounds), shape).tocsr()

    def pssm(self, sequence: str) -> Tensor:
        """[residues, 20]: log odds, from the sequence and its relatives among those that share most rare k-mers."""
        pieces = -(-len(sequence) // PIECE)
        cuts = np.linspace(0, len(sequence), pieces + 1).astype(int)
        return torch.tensor(np.vstack([self._profile(sequence[a:b], sequence) for a, b in pairwise(cuts)]))

    def _profile(self, piece: str, whole: str) -> np.ndarray:
        holders = self._by_kmer[_kmers(piece)]
        shared = (1 / np.diff(holders.indptr).clip(1)) @ holders
        others = [self.sequences[at] for at in np.argsort(-shared, kind="stable")[:SHORTLIST]]
        pipeline = plan7.Pipeline(_AMINO, incE=E_VALUE, incdomE=E_VALUE, Z=len(self.sequences))
        # The E-values of the profile itself are never used, so it is calibrated on almost nothing.
        builder: Any = plan7.Builder(_AMINO, architecture="hand", EmN=10, EvN=10, EfN=30)
        [query], targets = _digital([piece], "query"), _digital([other for other in others if other != whole])
        hits = pipeline.search_seq(query, targets)
        alignment = hits.to_msa(
            _AMINO, [query], [plan7.Trace.from_sequence(query)], digitize=True, all_consensus_cols=True
        )
        alignment.name = query.name
        emissions = np.asarray(builder.build_msa(alignment, pipeline.background)[0].match_emissions)[1:]
        return np.log(emissions / np.asarray(pipeline.background.residue_frequencies))


def related(sequences: Sequence[str], to: Sequence[str]) -> np.ndarray:
    """For each of `sequences`, whether a full search finds it from any of `to`."""
    queries = _digital([text[at : at + PIECE] for text in to for at in range(0, len(text), PIECE)], "query")
    searches = pyhmmer.phmmer(queries, _digital(sequences), cpus=torch.get_num_threads(), E=E_VALUE)
    return np.isin(np.arange(len(sequences)), [int(hit.name) for hits in searches for hit in hits.reported])


def _digital(sequences: Sequence[str], prefix: str = "") -> Any:
    texts = (easel.TextSequence(name=f"{prefix}{at}".encode(), sequence=text) for at, text in enumerate(sequences))
    return easel.TextSequenceBlock(texts).digitize(_AMINO)


def _kmers(sequence: str) -> np.ndarray:
    letters = tokens(sequence.ljust(KMER, "X")).numpy().astype(np.int32)
    return np.unique(
        np.lib.stride_tricks.sliding_window_view(letters, KMER) @ len(ALPHABET) ** np.arange(KMER, dtype=np.int32)
    )

"""Proteins with their known sites, and how they are split for training."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cypher.schema import HUMAN
from ml.association.folds import parts
from ml.association.known import symbols
from ml.graph import Graph

RESIDUES = "STY"


@dataclass(frozen=True)
class Protein:
    id: str
    sequence: str
    structure: bytes = b""  # This and `backbone` are packed as in the graph.
    backbone: bytes = b""
    sites: frozenset[int] = frozenset()
    gene: str = ""
    organism: str = HUMAN

    @cached_property
    def candidates(self) -> np.ndarray:
        """The position of each S, T and Y, from 1."""
        return 1 + np.flatnonzero(np.isin(np.frombuffer(self.sequence.encode(), np.uint8), list(RESIDUES.encode())))

    @cached_property
    def letters(self) -> np.ndarray:
        return np.array(list(self.sequence))[self.candidates - 1]

    @cached_property
    def known(self) -> np.ndarray:
        return np.isin(self.candidates, list(self.sites))

    @property
    def digest(self) -> str:
        """Of all that its scores depend on."""
        return hashlib.sha256(self.sequence.encode() + self.structure + self.backbone).hexdigest()[:16]


@dataclass
class Split:
    train: list[Protein]
    validation: list[Protein]
    test: list[Protein]


def proteins_of(graph: Graph) -> list[Protein]:
    """The canonical sequences that have an S, T or Y."""
    table = graph.nodes["Protein"].assign(gene=symbols)
    table = table[~table.id.str.contains("-") & table.sequence.str.contains(f"[{RESIDUES}]")]
    places = graph.sites.canonical_id.astype("str").str.extract(r"(.+)_\D(\d+)").dropna()
    sites = places[1].astype(int).groupby(places[0]).agg(frozenset).to_dict()
    return [
        Protein(
            row.id, row.sequence, row.structure, row.backbone, sites.get(row.id, frozenset()), row.gene, row.organism
        )
        for row in table.itertuples()
    ]


def sample(proteins: Iterable[Protein], size: int | None, seed: int) -> list[Protein]:
    """By a hash of the id, so that a new release changes it no more than it must."""
    return sorted(proteins, key=lambda protein: hashlib.sha256(f"{protein.id} {seed}".encode()).digest())[:size]


def by_gene(proteins: list[Protein], seed: int) -> Split:
    """Five sevenths, one and one."""
    test, validation, *_ = parts((protein.gene for protein in proteins), seed, 7)
    return Split(*([proteins[at] for at in np.flatnonzero(part)] for part in (~test & ~validation, validation, test)))


def split_human(proteins: list[Protein], size: int | None, seed: int) -> Split:
    """Validation and test are uniform samples. Structures may be scarce, so training takes more of them."""
    human = [protein for protein in proteins if protein.organism == HUMAN]
    split = by_gene(sample(human, size, seed), seed)
    folded = sample((protein for protein in human if protein.structure), size and size // 4, seed)
    split.train = list(dict.fromkeys([*split.train, *by_gene(folded, seed).train]))
    return split


def residue_table(proteins: list[Protein]) -> pd.DataFrame:
    """Each S, T and Y of these proteins, in the order of the model's scores."""
    counts = [len(protein.candidates) for protein in proteins]
    columns = {"position": ("candidates", "int64"), "residue": ("letters", "U1"), "known": ("known", "bool")}
    return pd.DataFrame(
        {"protein": pd.array([protein.id for protein in proteins], "str").repeat(counts)}
        | {
            name: np.concatenate([np.empty(0, kind), *(getattr(protein, field) for protein in proteins)])
            for name, (field, kind) in columns.items()
        }
    )

"""The loaded protein sequences, found by accession, by entry or by gene symbol."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from cypher.schema import HUMAN

# PSP's words for the species that UniProt names in Latin.
ORGANISMS = {
    "homo sapiens": HUMAN,
    "9606": HUMAN,
    "mus musculus": "mouse",
    "10090": "mouse",
    "rattus norvegicus": "rat",
    "10116": "rat",
    "bos taurus": "cow",
    "sus scrofa": "pig",
    "gallus gallus": "chicken",
    "oryctolagus cuniculus": "rabbit",
    "canis lupus familiaris": "dog",
    "xenopus laevis": "frog",
}


def common_name(organism: str) -> str:
    latin = organism.split("(")[0].strip(" .").lower()
    return ORGANISMS.get(latin, latin)


def entry_of(accession: str) -> str:
    """`P10636-8` is an isoform of the entry `P10636`."""
    return accession.partition("-")[0]


@dataclass
class Protein:
    accession: str
    sequence: str = ""
    name: str = ""
    gene: str = ""
    organism: str = ""
    synonyms: list[str] = field(default_factory=list)
    gene_ids: list[str] = field(default_factory=list)
    structure: np.ndarray | None = None


class Proteome:
    def __init__(self) -> None:
        self.proteins: dict[str, Protein] = {}
        self.by_entry: dict[str, list[Protein]] = defaultdict(list)
        self.by_sequence: dict[str, list[Protein]] = defaultdict(list)
        self._by_symbol: dict[tuple[str, str], list[Protein]] = defaultdict(list)
        self._by_synonym: dict[tuple[str, str], list[Protein]] = defaultdict(list)

    def add(self, protein: Protein) -> None:
        self.proteins[protein.accession] = protein
        self.by_entry[entry_of(protein.accession)].append(protein)
        self.by_sequence[protein.sequence].append(protein)
        if protein.gene and protein.accession == entry_of(protein.accession):
            self._by_symbol[protein.organism, protein.gene.upper()].append(protein)
            for synonym in protein.synonyms:
                self._by_synonym[protein.organism, synonym.upper()].append(protein)

    def of_gene(self, symbol: str, organism: str) -> list[Protein]:
        """Canonical entries. A current symbol wins over another gene's old one."""
        key = organism, symbol.upper()
        return self._by_symbol.get(key) or self._by_synonym.get(key, [])

"""How a reader declares its table, and the cell formats that readers share."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from kg_loader.facts import Facts
from kg_loader.files import Row, column_key
from kg_loader.report import Skip

RESIDUES = {"SER": "S", "THR": "T", "TYR": "Y", "SERINE": "S", "THREONINE": "T", "TYROSINE": "Y"}


@dataclass(frozen=True)
class Layout:
    kind: str
    columns: tuple[str, ...]  # All are needed; `a|b` means either.
    read: Callable[[Row, Facts], None]  # Takes one row in, or raises `Skip`.
    usual_name: str  # A pattern. A file so named that lacks the columns is broken, not merely unknown.
    if_missing: str = ""

    def missing(self, found: set[str]) -> list[str]:
        return [column for column in self.columns if found.isdisjoint(map(column_key, column.split("|")))]

    def fits(self, found: set[str]) -> bool:
        return not self.missing(found)


def split(cell: str, separator: str = ";") -> list[str]:
    return [part for part in map(str.strip, cell.split(separator)) if part]


def pmids(cell: str, facts: Facts) -> list[str]:
    """The ids in a list such as `123; PMID:456`. What a spreadsheet made of one, `1.2E+07`, is counted and left out."""
    found = []
    for part in filter(None, re.split(r"(?i)\s*(?:[;|]|pmid:?|pubmed:?|[,\s](?=\d{4})|,(?=\s))\s*", cell)):
        try:
            found.append(str(whole_number(part, "PubMed id")))
        except Skip as reason:
            facts.file.note(f"left out: {reason}")
    return found


def whole_number(cell: str, what: str) -> int:
    """`15`, as tables also hold it: `15.0`, `15,00`, `1,462`. `1.000` could be 1 or 1000, and is refused."""
    match = re.fullmatch(r"(\d{1,10})(?:[.,]00?)?|([1-9]\d{0,2}(?:[, '\u00a0\u202f]\d{3})+)(?:\.00?)?", cell)
    if not match or not (number := int(re.sub(r"\D", "", match[1] or match[2]))):
        raise Skip(f"{what} is not a whole number" if cell else f"no {what}")
    return number


def residue_letter(cell: str) -> str:
    return RESIDUES.get(cell.upper(), cell.upper())


def residue_and_position(cell: str) -> tuple[str, int]:
    """`S473`, `Ser473` or `S473-p`; PSP's other suffixes are other modifications."""
    match = re.fullmatch(r"([A-Za-z]+)(\d{1,9})(?:-(\w+))?", cell)
    if not match:
        raise Skip("site is not a residue and a position")
    if (match[3] or "p").lower() != "p":
        raise Skip("other modification")
    return residue_letter(match[1]), whole_number(match[2], "position")

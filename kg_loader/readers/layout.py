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
    """`1462`, as tables also hold it: `1462.0`, `1,462`, `1.462E+03`. Not `1.462` or the rounded `1.5E+03`."""
    digits = ""
    if plain := re.fullmatch(r"(\d+)(?:[.,]00?)?|(\d{1,3}(?:(?:[, ']\d{3})+|(?:\.\d{3}){2,}))(?:[.,]00?)?", cell):
        digits = re.sub(r"\D", "", plain[1] or plain[2])
    elif power := re.fullmatch(r"(\d)[.,]?(\d*)[Ee]\+?(\d\d?)", cell):
        places = int(power[3])
        if len(power[2]) >= places and not power[2][places:].strip("0"):
            digits = power[1] + power[2][:places]
    if not 0 < len(digits) <= 10 or not int(digits):
        raise Skip(f"{what} is not a whole number" if cell else f"no {what}")
    return int(digits)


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

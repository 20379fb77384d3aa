"""The ways in which people and search engines write a site in one cell."""

import re
from typing import NamedTuple

_PLACE = r"p?(?:(?:Ser|Thr|Tyr)[- ]?|[STY])\d{1,6}(?:-p|[sty](?![a-z\d]))?"
# CPTAC lists other modified residues beside the sites: `M1063m,S1082s,S1083`.
_PLACES = rf"(?:{_PLACE}|[A-Z]\d+[a-z](?=,))(?:[\s,;/_+&]{{0,3}}(?:{_PLACE}|[A-Z]\d+[a-z](?=,)))*"
_PLACES_ALONE = re.compile(rf"\(?({_PLACES})\)?;?", re.IGNORECASE)
_WITH_OWNER = re.compile(
    rf"(?:phospho-?\s?|p-)?(\w[^;,\t]{{0,60}}?)[\s_:;,.(-]{{1,3}}({_PLACES})\)?;?(?:_M\d(?:_\d+)?|_+\d)?", re.IGNORECASE
)
_ONE = re.compile(r"(Ser|Thr|Tyr|[STY])[- ]?(\d+)(?:\(([\d.]+)\))?", re.IGNORECASE)
_DISCOVERER = re.compile(r"(?:([\w-]+) )?(\d+)x([\w>-]+) \[([^]]*)]", re.IGNORECASE)
_CAPTION = re.compile(r"(?i)\b(table|tab|figure|fig|data|dataset|file|sheet)\b")  # Table S1 is no site.
_MONTHS = {"mar": ("MARCH", "MARC"), "sep": ("SEPT", "SEP"), "oct": ("OCT",), "dec": ("DEC",)}
_GREEK = str.maketrans("\u03b1\u03b2\u03b3\u03b4\u03b5\u03b6\u03b8\u03ba", "ABGDEZQK")
MAX_CELL = 2000


class Place(NamedTuple):
    residue: str  # Empty if not stated.
    position: int
    probability: float = 1


class Written(NamedTuple):
    """Sites on one protein or gene, which is empty if another column names it."""

    owner: str
    places: tuple[Place, ...]
    unplaced: int = 0  # Phosphates that the search engine could not localise.


def parse_sites(cell: str) -> list[Written]:
    """Several results are alternatives: the members of a protein group."""
    if len(cell) > MAX_CELL:
        return []
    if found := _DISCOVERER.findall(cell):
        owner, written = "", []
        for name, count, modification, inside in found:
            owner, places = name or owner, _places(inside)
            if modification.lower() == "phospho":
                written.append(Written(owner, places, max(0, int(count) - len(places))))
        return written
    if match := _PLACES_ALONE.fullmatch(cell):
        return [Written("", _places(match[1]))]
    if (match := _WITH_OWNER.fullmatch(cell)) and not _CAPTION.search(match[1]):
        return [Written(match[1].strip(), _places(match[2]))]
    parts = [parse_sites(part.strip()) for part in cell.split(";") if part.strip()] if ";" in cell else []
    return [each for part in parts for each in part] if all(part and part[0].owner for part in parts) else []


def _places(text: str) -> tuple[Place, ...]:
    return tuple(
        Place("Y" if residue.lower() == "tyr" else residue[0].upper(), int(position), float(percent or 100) / 100)
        for residue, position, percent in _ONE.findall(text)
    )


def symbols_meant(name: str) -> list[str]:
    """`GSK-3β` is GSK3B, and what a spreadsheet made into `2-Sep` was SEPT2."""
    if date := re.fullmatch(r"0?(\d\d?)[-. ]+([A-Za-z]{3})", name):
        return [f"{stem}{date[1]}" for stem in _MONTHS.get(date[2].lower(), ())] or [name]
    if date := re.fullmatch(r"20\d\d-(03|09)-0?(\d\d?)( 00:00:00)?", name):
        return symbols_meant(f"{date[2]}-{'Mar' if date[1] == '03' else 'Sep'}")
    plain = name.translate(_GREEK).upper()
    return list(dict.fromkeys([plain, re.sub(r"[-\s]", "", plain)]))

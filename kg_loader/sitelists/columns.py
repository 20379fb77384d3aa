"""Find a site table in a file, and what each of its columns is for."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import isnan
from pathlib import Path

from cypher.errors import PhosKGError
from kg_loader.files import SEPARATORS, Document, Header, clean, column_key, open_documents
from kg_loader.matching import parse_flank
from kg_loader.sitelists.notation import parse_sites
from kg_loader.user_table import UserTable, as_number

# Column keys for each role, the most telling first.
NAMES = {
    "site": "positionswithinproteins ptmsitelocation modificationsinmasterproteins residueboth modrsd site sites "
    "phosphosite phosphosites psite siteposition position positions pos residue",
    "protein": "proteins ptmproteinid proteinid uniprot uniprotid uniprotaccession accid accession proteinaccession "
    "masterproteinaccessions protein proteingroup proteinids leadingproteins entry",
    "gene": "gene genes genename genenames genesymbol symbol pggenes",
    "residue": "aminoacid ptmsiteaa residue aa",
    "flank": "sequencewindow ptmflankingregion flank flankingsequence flankingregion window site7aa motif sequence",
    "peptide": "peptide peptides annotatedsequence modifiedsequence peptidesequence sequence",
    "probability": "localizationprob localisationprob localizationprobability bestlocalizationprobability "
    "ptmsiteprobability",
    "modification": "ptmmodificationtitle modificationtype modification",
    "organism": "organism species pgorganisms",
    "decoy": "reverse decoy isdecoy",
    "contaminant": "potentialcontaminant contaminant iscontaminant",
}
SAMPLE_ROWS = 200
_NO_SEPARATOR = "\x1f"


def _is_site(cell: str) -> bool:
    return any(each.owner for each in parse_sites(clean(cell)))


def _is_flank(cell: str) -> bool:
    flank = parse_flank(cell.split(";")[0])
    return bool(flank and flank.text[flank.position - 1] in "STY")


_FITS: dict[str, Callable[[str], object]] = {
    "site": lambda cell: parse_sites(cell) or re.fullmatch(r"[\d;.,Ee+' ]+", cell),
    "residue": lambda cell: re.fullmatch(r"(?i)[A-Z]|Ser|Thr|Tyr|serine|threonine|tyrosine", cell),
    "flank": _is_flank,
    "peptide": lambda cell: re.search("[A-Za-z]{5}", cell),
    "modification": lambda cell: not parse_sites(cell),
}


@dataclass
class SiteTable:
    table: UserTable
    roles: dict[str, int]  # The column of each role that the table has.

    def cells(self, role: str) -> list[str]:
        return self.table.column(self.roles[role]) if role in self.roles else [""] * len(self.table.rows)

    def __str__(self) -> str:
        return f"{self.table.name}: " + ", ".join(
            f"{role} from '{self.table.titles[at]}'" for role, at in self.roles.items()
        )


def read_site_table(source: Path | bytes, name: str, columns: dict[str, str], sheet: str | None) -> SiteTable:
    """`columns` names the column of any role; the others are found by their names and values."""
    if unknown := columns.keys() - NAMES.keys():
        raise PhosKGError(f"'{min(unknown)}' is not a column's role. The roles are {', '.join(NAMES)}.")
    documents = list(open_documents(source, name))
    if sheet:
        sheets = {each.name.rpartition("/")[2].lower(): each for each in documents}
        if sheet.lower() not in sheets:
            raise PhosKGError(f"{name} has no sheet '{sheet}'. It has {', '.join(sheets)}.")
        documents = [sheets[sheet.lower()]]
    found = [table for document in documents if (table := _in_document(document, columns))]
    if len(found) > 1:
        raise PhosKGError(
            f"Sites are in {' and in '.join(each.table.name for each in found)}. Choose one with --sheet."
        )
    if not found:
        raise PhosKGError(
            f"No sites were found in {name}. Write them like AKT1 S473 or P31749_S473, or name the columns, "
            "as in --column site=Position --column protein=Accession."
        )
    return found[0]


def _in_document(document: Document, columns: dict[str, str]) -> SiteTable | None:
    for header in _headers(document, columns):
        table = UserTable.of(document, header)
        if roles := _roles(table, columns):
            return SiteTable(table, roles)
    return None


def _headers(document: Document, columns: dict[str, str]) -> Iterator[Header]:
    """By known names; else the line above the first site; else none, as in a typed list."""
    given, owners = set(map(column_key, columns.values())), set(f"{NAMES['protein']} {NAMES['gene']}".split())

    def accepts(keys: set[str]) -> bool:
        return given <= keys if given else bool(keys & owners and keys & set(NAMES["site"].split()))

    if header := document.find_header(accepts):
        yield header
    lines = document.first_lines
    for number, line in enumerate([] if given else lines):
        others = sorted(SEPARATORS, key=line.count, reverse=True)
        for separator in ("\t" if "\t" in line else _NO_SEPARATOR, _NO_SEPARATOR, *others):
            cells = next(csv.reader([line], delimiter=separator), [])
            below = next(csv.reader(lines[number + 1 : number + 2], delimiter=separator), []) + [""] * len(cells)
            # A sample's title, such as `WT_T0`, can look like a site, but has numbers below it.
            if any(_is_site(cell) and isnan(as_number(under)) for cell, under in zip(cells, below)):
                yield _header_above(lines[:number], separator, len(cells))
                return


def _header_above(lines: list[str], separator: str, width: int) -> Header:
    """The line with the most known names, which a row of units has not; else the nearest."""
    known = set(" ".join(NAMES.values()).split())
    rows = (next(csv.reader([line], delimiter=separator), []) for line in lines)
    headers = [Header(number, separator, titles, "") for number, titles in enumerate(rows, 1) if len(titles) >= width]
    if headers := [header for header in headers if "".join(header.titles).strip()]:
        return max(headers, key=lambda header: (len(known.intersection(header.columns)), header.line))
    names = ["site"] if width == 1 else [f"column {at}" for at in range(1, width + 1)]
    return Header(len(lines), separator, names, "")


def _roles(table: UserTable, columns: dict[str, str]) -> dict[str, int]:
    step = len(table.rows) // SAMPLE_ROWS + 1

    def sample(at: int) -> list[str]:
        return [cell for _, cells in table.rows[::step] if (cell := clean(cells[at]))]

    def share(at: int, fits: Callable[[str], object]) -> float:
        return sum(bool(fits(cell)) for cell in sample(at)) / max(1, len(sample(at)))

    roles = {role: table.find(title) for role, title in columns.items()}
    for role, names in NAMES.items():
        for at in (table.keys.index(name) for name in names.split() if name in table.keys):
            # Peptides may have a site in the middle by chance, but they are not all equally long.
            even = role != "flank" or len({len(cell.split(";")[0]) for cell in sample(at)}) == 1
            if role not in roles and at not in roles.values() and even and share(at, _FITS.get(role, bool)) >= 0.5:
                roles[role] = at
    if "site" not in roles or not (roles.keys() & {"protein", "gene"} or share(roles["site"], _is_site)):
        at = max(range(len(table.keys)), key=lambda at: share(at, _is_site))
        if share(at, _is_site) < (0.5 if len(table.keys) > 1 else 1e-9):
            return {}
        roles = {role: column for role, column in roles.items() if column != at} | {"site": at}
    return roles

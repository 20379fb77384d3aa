"""A user's own table with its cells as they were, so that it can be handed back with more columns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import pandas as pd

from cypher.errors import PhosKGError
from kg_loader.files import Document, Header, Row, clean, column_key, open_documents

MAX_ROWS = 1_000_000


def as_number(cell: str) -> float:
    """With a decimal point or comma; NaN if it is no number."""
    try:
        return float(cell.replace("\u2212", "-").replace(",", "" if "." in cell else ".") or "nan")
    except ValueError:
        return float("nan")


@dataclass
class UserTable:
    name: str
    titles: list[str]
    keys: list[str]
    rows: list[tuple[int, list[str]]]  # With the line on which each starts.

    @classmethod
    def of(cls, document: Document, header: Header) -> "UserTable":
        rows = []
        for row in document.cells(header):
            rows.append(row)
            if len(rows) > MAX_ROWS:
                raise PhosKGError(f"{document.name} has more than {MAX_ROWS:,} rows, the limit. Split it.")
        # A workbook's rows run on as far as any cell was ever formatted.
        width = max((at for at, title in enumerate(header.titles) if title), default=0) + 1
        width = max([width, *(at + 1 for _, cells in rows for at in range(width, len(cells)) if cells[at])])
        padded = [(line, cells if len(cells) == width else (cells + [""] * width)[:width]) for line, cells in rows]
        return cls(document.name, header.titles[:width], header.columns[:width], padded)

    @classmethod
    def read(cls, path: Path, accepts: Callable[[set[str]], bool], needs: str) -> "UserTable":
        for document in open_documents(path, path.name):
            if header := document.find_header(accepts):
                document.refuse_repeats(header)
                return cls.of(document, header)
        raise PhosKGError(f"{path.name} has no header with the columns {needs}. Add or rename them.")

    def find(self, title: str) -> int:
        """A column by its exact title, or else without regard to case and punctuation."""
        found = [at for at, each in enumerate(self.titles) if each.strip() == title.strip()]
        found = found or [at for at, key in enumerate(self.keys) if key == column_key(title)]
        if len(found) != 1:
            some = ", ".join(get_close_matches(title, self.titles, 8, 0.1))
            raise PhosKGError(f"{self.name} has {len(found) or 'no'} columns '{title}'. Name one of its own: {some}.")
        return found[0]

    def column(self, at: int) -> list[str]:
        return [clean(cells[at]) for _, cells in self.rows]

    def named_rows(self) -> Iterator[tuple[int, Row]]:
        return ((line, Row(zip(self.keys, map(clean, cells)))) for line, cells in self.rows)

    def with_columns(self, added: pd.DataFrame) -> pd.DataFrame:
        """The user's cells, then `added`. A column of theirs that has one of its names is kept as `NAME_yours`."""
        titles = [f"{title}_yours" if title in added else title for title in self.titles]
        return pd.concat([pd.DataFrame([cells for _, cells in self.rows], columns=titles, dtype=object), added], axis=1)

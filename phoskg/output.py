"""Results as text: tables, CSV and JSON."""

import csv
import io
import json
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cypher.errors import PhosKGError

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]
# Numbers, and a sign alone, as MaxQuant marks rows with.
_HARMLESS = re.compile(r"[+-]?([\d.,]+(e[+-]?\d+)?%?|inf|infinity|nan)?\s*", re.IGNORECASE)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f]")  # A terminal would obey them.


def cell_text(value: Any, exact: bool = True) -> str:
    if isinstance(value, list):
        return "; ".join(cell_text(item, exact) for item in value)
    if isinstance(value, float) and not exact:
        return f"{value:.3f}" if abs(value) >= 0.01 else f"{value:.2g}"
    return "" if value is None else str(value)


def as_csv(columns: Iterable[str], rows: Iterable[Iterable[Any]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def safe(value: Any) -> str:
        text = value if isinstance(value, str) else cell_text(value)
        return f"'{text}" if text and text[0] in "=+-@\t\r" and not _HARMLESS.fullmatch(text) else text

    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(map(safe, row) for row in chain([columns], rows))
    return out.getvalue()


def table_as_csv(table: "pd.DataFrame") -> str:
    return as_csv(table.columns, table.astype(object).where(table.notna(), None).to_numpy())


def check_writable(out: Path, *inputs: Path) -> None:
    if out.is_dir() or not out.parent.is_dir():
        raise PhosKGError(f"Cannot write {out}. Name a file in a folder that exists.")
    if out.resolve() in (each.resolve() for each in inputs):
        raise PhosKGError(f"{out} is also an input. Name another file.")


def save_csv(table: "pd.DataFrame", out: Path) -> None:
    out.write_text(table_as_csv(table), encoding="utf-8", newline="")


def as_json(value: Any) -> str:
    return json.dumps(value, indent=2, default=str)


def print_table(columns: list[str], rows: list[Row]) -> None:
    """One line a row, for grep. In a narrow terminal, long texts and the last columns go under their row."""
    cells = {name: [_UNPRINTABLE.sub(" ", cell_text(row.get(name), exact=False)) for row in rows] for name in columns}
    widths = {name: max(map(len, [name, *texts])) + 2 for name, texts in cells.items()}
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    while len(widths) > 1 and sum(widths.values()) - 2 > room:
        widest = max(widths, key=widths.__getitem__)
        del widths[widest if widths[widest] > room / 2 else list(widths)[-1]]
    under = [name for name in cells if name not in widths]
    same = [name for name in under if len(rows) > 1 and len(set(cells[name])) == 1]
    print("".join(name.ljust(width) for name, width in widths.items()).rstrip())
    for at in range(len(rows)):
        print("".join(cells[name][at].ljust(width) for name, width in widths.items()).rstrip())
        for name in (name for name in under if name not in same and cells[name][at]):
            print(textwrap.fill(f"{name}: {cells[name][at]}", room, initial_indent=" " * 6, subsequent_indent=" " * 8))
    for name in (name for name in same if cells[name][0]):
        print(f"{name} of every row: {cells[name][0]}")

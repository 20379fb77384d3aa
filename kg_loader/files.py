"""A file as people keep it (packed, re-saved, with a title on top) to rows of named cells."""

import csv
import gzip
import io
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO

from bs4 import UnicodeDammit
from python_calamine import CalamineError, CalamineWorkbook

from cypher.errors import PhosKGError

MAX_BYTES = 1 << 30
HEADER_WITHIN_ROWS = 100
SEPARATORS = "\t,;|"

csv.field_size_limit(MAX_BYTES)


def column_key(name: str) -> str:
    """`Gene Names`, `gene_names` and `# GeneNames` are one column."""
    return re.sub(r"[^a-z0-9]", "", name.lower())


def clean(cell: str) -> str:
    """Without the odd spaces and look-alike characters that documents put into text."""
    return unicodedata.normalize("NFKC", cell).strip()


class Row(dict[str, str]):
    """Cells by `column_key`. A column that the file lacks reads as empty."""

    def __missing__(self, key: str) -> str:
        return ""

    def first(self, *keys: str) -> str:
        return next((self[key] for key in keys if self[key]), "")


@dataclass(frozen=True)
class Header:
    line: int
    separator: str
    titles: list[str]
    preamble: str

    @property
    def columns(self) -> list[str]:
        return list(map(column_key, self.titles))


@dataclass
class Document:
    """The content of one file, zip member or worksheet."""

    name: str
    data: bytes

    @cached_property
    def text(self) -> str:
        return UnicodeDammit(self.data, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup or ""

    @cached_property
    def first_lines(self) -> list[str]:
        return list(islice(io.StringIO(self.text[:1_000_000], newline=""), HEADER_WITHIN_ROWS))

    def find_header(self, accepts: Callable[[set[str]], bool]) -> Header | None:
        """The first line whose cells, under some separator, are columns that `accepts`."""
        lines = self.first_lines
        for number, line in enumerate(lines, 1):
            for separator in sorted(SEPARATORS, key=line.count, reverse=True):
                titles = next(csv.reader([line], delimiter=separator), [])
                if accepts(set(map(column_key, titles))):
                    return Header(number, separator, titles, "".join(lines[: number - 1]))
        return None

    def rows(self, header: Header) -> Iterator[tuple[int, Row]]:
        self.refuse_repeats(header)
        columns = header.columns
        return ((line, Row(zip(columns, map(clean, cells)))) for line, cells in self.cells(header))

    def refuse_repeats(self, header: Header) -> None:
        named = [column for column in header.columns if column]
        if len(set(named)) < len(named):
            raise self.error(header.line, f"the column '{max(named, key=named.count)}' is there twice. Remove one.")

    def cells(self, header: Header) -> Iterator[tuple[int, list[str]]]:
        """Each row below `header` that is not empty, with the line on which it starts."""
        width, named = len(header.titles), list(filter(None, header.columns))
        lines = io.StringIO(self.text, newline="").readlines()
        line, cells = header.line, header.columns
        for line, cells in self._records(lines, header):
            if "".join(cells[width:]).strip():
                raise self.error(
                    line, f"{len(cells)} cells under {width} columns. Quote cells that hold the separator."
                )
            if "".join(cells).strip() not in ("", "#"):  # CTD closes its header with a bare comment line.
                yield line, cells
        if any(cells) and len(cells) < len(named) and not lines[-1].endswith(("\n", "\r")):
            raise self.error(line, f"the file ends after {len(cells)} of {len(named)} cells. Get the whole file.")

    def _records(self, lines: list[str], header: Header) -> Iterator[tuple[int, list[str]]]:
        rest = iter(lines[header.line :])
        spaced = header.separator != "\t" and any(title.startswith(" ") for title in header.titles)
        reader = csv.reader(rest, delimiter=header.separator, strict=True, skipinitialspace=spaced)
        while (start := header.line + reader.line_num) < len(lines):
            try:
                cells = next(reader)
            except csv.Error as error:
                # Providers do not quote their tab-separated files, so a note may just begin with a quotation.
                if header.separator != "\t" or header.line + reader.line_num > start + 1:
                    raise self.error(start + 1, "a quotation mark is not closed. Close or remove it.") from error
                cells = lines[start].rstrip("\r\n").split("\t")
            yield start + 1, cells

    def error(self, line: int, problem: str) -> PhosKGError:
        return PhosKGError(f"{self.name}, line {line}: {problem}")


def source_files(folder: Path) -> dict[str, Path]:
    """The folder's files by relative name, hidden ones and office lock files aside."""
    if not folder.is_dir():
        raise PhosKGError(f"{folder} is not a folder. Give --sources the folder that holds the source files.")
    found = (Path(parent, name) for parent, _, names in os.walk(folder, followlinks=True) for name in names)
    files = {path.relative_to(folder).as_posix(): path for path in sorted(found)}
    return {name: path for name, path in files.items() if not re.search(r"(^|/)(\.|~\$)", name)}


def open_documents(source: Path | bytes, name: str) -> Iterator[Document]:
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as stream:
            yield from _unpack(stream, name)
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, CalamineError, RuntimeError) as error:
        raise PhosKGError(f"{name} cannot be read: {error}. Check its path, or download or save it again.") from error


def _unpack(stream: IO[bytes] | gzip.GzipFile, name: str) -> Iterator[Document]:
    data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise PhosKGError(f"{name} holds more than {MAX_BYTES >> 20} MiB, the limit. Split it or take it out.")
    if data.startswith(b"\x1f\x8b"):
        yield from _unpack(gzip.GzipFile(fileobj=io.BytesIO(data)), name)
    elif not data.startswith(b"PK\x03\x04"):
        yield Document(name, data)
    elif "xl/workbook.xml" in (archive := zipfile.ZipFile(io.BytesIO(data))).namelist():
        yield from _worksheets(data, name)
    else:
        for member in archive.infolist():
            if not member.is_dir() and not Path(member.filename).name.startswith("."):
                yield from _unpack(archive.open(member), f"{name}/{member.filename}")


def _worksheets(data: bytes, name: str) -> Iterator[Document]:
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for sheet in workbook.sheet_names:
        rows = workbook.get_sheet_by_name(sheet, load_merged_cells=False).to_python(skip_empty_area=False)
        text = io.StringIO()
        csv.writer(text).writerows(
            [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row] for row in rows
        )
        if rows:
            yield Document(f"{name}/{sheet}", text.getvalue().encode())

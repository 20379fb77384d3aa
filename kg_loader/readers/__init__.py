"""One reader a provider. A file is recognised by its columns, wherever it lies in the sources folder."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cypher.errors import PhosKGError
from cypher.progress import track
from kg_loader.facts import Facts
from kg_loader.files import Document, Header, Row, open_documents
from kg_loader.readers import ctd, own, psp, ptmd, structures, uniprot
from kg_loader.readers.layout import Layout
from kg_loader.report import FileReport, Skip

# In reading order: sequences and vocabularies before what refers to them, sites with flanks before those without.
LAYOUTS = (
    *(uniprot.TABLE, uniprot.FASTA, structures.LAYOUT),
    *(*ctd.LAYOUTS, own.DISEASE_NAMES),
    *(*psp.LAYOUTS, ptmd.LAYOUT, own.ASSOCIATIONS, own.SITES),
)
TABLES = tuple(layout for layout in LAYOUTS if layout not in (uniprot.FASTA, structures.LAYOUT))
_RELEASE = re.compile(r"\A(\d{6})\W*$|Report created: ([^\r\n]+?)[\t,;\"]*\r?$", re.MULTILINE)


@dataclass
class Source:
    layout: Layout
    document: Document
    header: Header | None = None

    def rows(self) -> Iterable[tuple[int, Row]]:
        return self.document.rows(self.header) if self.header else uniprot.fasta_rows(self.document)


def read_sources(files: dict[str, Path]) -> tuple[Facts, list[FileReport], list[str]]:
    """Returns the facts, a report for each file that was read, and the files that no reader claimed."""
    sources: list[Source] = []
    models: list[tuple[str, Path]] = []
    unclaimed: list[str] = []
    for name, path in files.items():
        if re.search(structures.FILE_NAME, name.lower()):
            models.append((name, path))
        else:
            for document in open_documents(path, name):
                if source := recognise(document):
                    sources.append(source)
                else:
                    unclaimed.append(document.name)

    facts, reports = Facts(), []
    for source in sorted(sources, key=lambda source: LAYOUTS.index(source.layout)):
        reports.append(_read_table(source, facts))
    # A proteome's models are too many to hold at once.
    for name, path in track(models, "structures"):
        for document in open_documents(path, name):
            reports.append(_read(structures.LAYOUT, document, [(1, Row(text=document.text))], facts))
    return facts, reports, unclaimed


def recognise(document: Document) -> Source | None:
    if document.text.lstrip().startswith(">"):
        return Source(uniprot.FASTA, document)
    name = document.name.lower()
    expected = next((layout for layout in LAYOUTS if re.search(layout.usual_name, name)), None)
    if name.endswith(".md") or "readme" in name:
        expected = None
    # A damaged file must not pass for a plainer kind, such as associations for a mere list of sites.
    for layout in TABLES[: TABLES.index(expected) + 1] if expected in TABLES else TABLES:
        if header := document.find_header(layout.fits):
            return Source(layout, document, header)
    for layout in [expected] if expected else TABLES:
        _refuse_near_miss(document, layout, named=layout is expected)
    return None


def _refuse_near_miss(document: Document, layout: Layout, named: bool) -> None:
    least = 1 if named else max(3, len(layout.columns) - 2)
    if header := document.find_header(lambda found: len(layout.columns) - len(layout.missing(found)) >= least):
        lacking = ", ".join(column.replace("|", " or ") for column in layout.missing(set(header.columns)))
        raise document.error(header.line, f"read as {layout.kind}, it lacks the column {lacking}. Add or rename it.")
    if named:
        columns = ", ".join(column.partition("|")[0] for column in layout.columns)
        raise document.error(1, f"named like {layout.kind}, but it has no {columns}. Get it again, or take it out.")


def _read_table(source: Source, facts: Facts) -> FileReport:
    document, header = source.document, source.header
    report = _read(source.layout, document, track(source.rows(), document.name), facts)
    if header and (release := _RELEASE.search(header.preamble)):
        report.release = release[1] or release[2]
    return report


def _read(layout: Layout, document: Document, rows: Iterable[tuple[int, Row]], facts: Facts) -> FileReport:
    report = facts.file = FileReport(document.name, layout.kind, Path(document.name).name.partition(".")[0])
    for line, row in rows:
        report.rows += 1
        try:
            layout.read(row, facts)
            report.loaded += 1
        except Skip as reason:
            report.skip(str(reason), line)
        except PhosKGError as error:
            raise document.error(line, str(error)) from error
    return report

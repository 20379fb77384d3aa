"""The published sets that site scores are judged on, as their authors wrote them."""

import re
from pathlib import Path

import pandas as pd

from kg_loader.files import Document, open_documents
from kg_loader.readers.uniprot import fasta_rows
from ml.evaluation.sites import SiteBenchmarks
from ml.site.proteins import Protein


def read_site_benchmarks(folder: Path | None) -> SiteBenchmarks:
    found = SiteBenchmarks()
    for path in sorted(folder.rglob("*.*")) if folder else ():
        name = path.name.partition(".")[0]
        if name in ("train_ST", "test_ST", "test_Y"):
            found.marked[name] = [_marked(row["header"], row["sequence"]) for _, row in fasta_rows(_open(path))]
        elif name in ("deeppsp_scores_ST", "deeppsp_scores_Y"):
            found.scores[name.rpartition("_")[2]] = _scores(_open(path))
        elif name in ("train_accessions", "test_accessions"):
            found.accessions[name] = _open(path).text.upper().split()
    return found


def _open(path: Path) -> Document:
    return next(iter(open_documents(path, path.name)))


def _marked(header: str, text: str) -> Protein:
    """`#` follows each phosphorylated residue."""
    sites = frozenset(mark.start() - before for before, mark in enumerate(re.finditer("#", text)))
    return Protein(header.split()[0], text.replace("#", ""), sites=sites)


def _scores(document: Document) -> pd.DataFrame:
    """Under each `>accession`: position, residue and score."""
    records = (record.split() for record in document.text.split(">")[1:])
    rows = [(id, int(at), float(score)) for id, *cells in records for at, score in zip(cells[::3], cells[2::3])]
    return pd.DataFrame(rows, columns=["protein", "position", "score"]).drop_duplicates(["protein", "position"])

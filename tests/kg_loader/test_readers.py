import csv
import gzip
import io
import zipfile

import openpyxl
import pandas as pd
import pytest

from kg_loader import files
from kg_loader.facts import Facts
from kg_loader.load import load
from kg_loader.readers import read_sources
from kg_loader.readers.layout import pmids
from kg_loader.tables import build_tables, direction
from phoskg import PhosKGError

DISEASES = "psp/Disease-associated_sites"


def tables_of(folder):
    return build_tables(read_sources(files.source_files(folder))[0])


def report_of(folder, name):
    return next(file for file in load(None, folder)["files"] if file["path"] == name)


def saved(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def zipped(rows):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("folder/table.txt", saved(rows))
        archive.writestr("__MACOSX/folder/._table.txt", b"\0\5")
    return data.getvalue()


def workbook(rows):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in [["A title"], [], *rows]:
        book.active.append([int(cell) if cell.isdigit() else cell for cell in row])
    book.save(data)
    return data.getvalue()


FORMS = {
    "no preamble": lambda rows: saved(rows, delimiter="\t").encode(),
    "gzip": lambda rows: gzip.compress(saved(rows).encode()),
    "zip": zipped,
    "workbook": workbook,
    "semicolons, a BOM, all quoted": lambda rows: saved(rows, delimiter=";", quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "UTF-16": lambda rows: saved(rows, delimiter="\t").encode("utf-16"),
    "columns reversed": lambda rows: saved(row[::-1] for row in rows).encode(),
    "rows reversed, some empty": lambda rows: saved([rows[0], [], ["", ""], *rows[:0:-1], []]).encode(),
    "lower-case header": lambda rows: saved([[cell.lower() for cell in rows[0]], *rows[1:]]).encode(),
    "line breaks in cells": lambda rows: saved(
        [*row, "two\nlines" if row is not rows[0] else "x"] for row in rows
    ).encode(),
}


@pytest.fixture(scope="module")
def clean(generated):
    return tables_of(generated[0])


@pytest.mark.parametrize("form", FORMS)
def test_files_as_people_keep_them_give_the_same_graph(form, sources, clean):
    for number, path in enumerate([*sources.glob("p*/*"), *sources.glob("ctd/*"), *sources.glob("uniprot/*.tsv.gz")]):
        data = path.read_bytes()
        lines = (gzip.decompress(data) if path.suffix == ".gz" else data).decode().splitlines()
        lines = [line.removeprefix("# ") for line in lines[0 if path.parent.name in ("ptmd", "uniprot") else 3 :]]
        rows = [line.split("," if ".csv" in path.name else "\t") for line in lines if line != "#"]
        path.unlink()
        (sources / f"{number}.txt").write_bytes(FORMS[form](rows))
    for name, table in tables_of(sources).items():
        pd.testing.assert_frame_equal(table, clean[name])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-30], r"line \d+: the file ends after"),
        (lambda data: gzip.compress(data)[:-50], "cannot be read"),
        (lambda data: b"<html><body>Please sign in</body></html>", "line 1: named like PSP"),
        (lambda data: b"", "line 1: named like PSP"),
        (lambda data: data.replace(b"MOD_RSD", b"WHERE"), "line 4: .* lacks the column MOD_RSD"),
        (lambda data: data.replace(b"\tincreased", b"\tin\tcreased", 1), r"line \d+: 10 cells under 9"),
        (lambda data: data.replace(b"\tincreased", b'\t"increased', 1), r"line \d+: a quotation mark"),
    ],
)
def test_a_broken_file_is_named_with_line_and_cause(damage, message, sources):
    (sources / DISEASES).write_bytes(damage((sources / DISEASES).read_bytes()))
    with pytest.raises(PhosKGError, match=f"{DISEASES}.*{message}"):
        load(None, sources)


def test_a_file_past_the_limit_is_refused(sources, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1 << 20)
    (sources / "huge.gz").write_bytes(gzip.compress(bytes(2 << 20)))
    with pytest.raises(PhosKGError, match=r"huge\.gz holds more than 1 MiB"):
        load(None, sources)


def test_associations_without_a_disease_column_do_not_pass_for_sites(sources):
    (sources / "associations/mine.csv").write_text("site,illness\nSYN00001_S1,x\n")
    with pytest.raises(PhosKGError, match="lacks the column disease"):
        load(None, sources)


def test_unknown_files_and_missing_sources_are_reported(sources):
    (sources / "shopping.txt").write_text("milk,eggs\n1,2\n")
    (sources / "psp/Kinase_Substrate_Dataset").unlink()
    report = load(None, sources)
    assert report["unclaimed"] == ["shopping.txt"]
    assert report["missing"] == {"PSP Kinase_Substrate_Dataset": "no kinases"}


def test_every_row_of_a_users_table_is_loaded_or_counted(sources, generated):
    site = min(generated[1])
    protein, place = site.split("_")
    rows = [
        f"{site},MESH:SYN0000,1,up",
        f"fake1 {place.lower()},MESH:SYN0001,1,",
        f"{site},MESH:SYN0002,0,",
        f"{protein}_{place[0]}1,MESH:SYN0000,1,",
        f"{protein}_K5-ac,MESH:SYN0000,1,",
        f"{site},the vapours,1,",
        f"{site},,1,",
        "nonsense,MESH:SYN0000,1,",
    ]
    (sources / "mine.csv").write_text("\n".join(["Site,Disease,Label,Direction", *rows]))
    report = report_of(sources, "mine.csv")
    assert (report["rows"], report["loaded"]) == (8, 2)
    assert report["first_skipped_line"] == {
        "label is not 1": 4,
        "residue or flank disagrees with the sequence": 5,
        "other modification": 6,
        "disease not matched": 7,
        "no disease": 8,
        "site is not a residue and a position": 9,
    }


def test_a_users_disease_names_win(sources, generated):
    (sources / "mine.csv").write_text(f"site,disease\n{min(generated[1])},the vapours\n")
    (sources / "disease_names.csv").write_text("name,maps_to\nThe Vapours,MESH:SYN0010\n")
    assert load(None, sources)["diseases"]["the vapours"] == "MESH:SYN0010"
    (sources / "disease_names.csv").write_text("name,maps_to\nThe Vapours,MESH:D0\n")
    with pytest.raises(PhosKGError, match=r"disease_names\.csv, line 2"):
        load(None, sources)


def test_only_ptmds_literature_rows_are_labels(sources, generated):
    protein, place = min(generated[1]).split("_")
    row = {"UniProt": protein, "Position": f"{place[1:]}.0", "Type": "Serine phosphorylation", "State": "D"}
    row |= {"Disease": "MESH:SYN0000", "MutationSite": "", "Source": "['PTMD']", "Residue": place[0]}
    row |= {"Is_experimental_verification": 1, "PMID": "1;2", "Sentence": '"Quoted" at its start'}
    changes = [{}, {"Is_experimental_verification": 0}, {"PMID": ""}, {"MutationSite": "['R999W']"}]
    changes += [{"State": "N", "Sentence": ""}, {"Position": ""}, {"Type": "Dephosphorylation"}]
    lines = ["\t".join(map(str, cells)) for cells in [row, *((row | change).values() for change in changes)]]
    (sources / "ptmd/Phosphorylation.txt").write_text("\n".join(lines))
    report = report_of(sources, "ptmd/Phosphorylation.txt")
    assert report["loaded"] == 1
    assert report["skipped"] == {"not literature-curated": 4, "no position": 1, "other modification": 1}


def test_one_fact_from_several_sources_is_one_edge_that_cites_them_all(sources, clean):
    edges = clean["ASSOCIATED_WITH"]
    edge = edges[edges.sources.map(["PSP"].__eq__) & (edges.direction == "up")].iloc[0]
    (sources / "lab.csv").write_text(f"site,disease,direction,pmids,note\n{edge.source},{edge.target},down,7,Ours\n")
    after = tables_of(sources)["ASSOCIATED_WITH"].set_index(["source", "target"])
    merged = after.loc[edge.source, edge.target]
    assert len(after) == len(edges)
    assert (merged.sources, merged.direction, merged.notes) == (["PSP", "lab"], "both", ["Ours"])
    assert merged.pmids == ["7", *edge.pmids]
    assert dict(zip(merged.source_names, merged.matches)) == {edge.target: "id", edge.source_names[0]: "name"}


@pytest.mark.parametrize(
    ("alterations", "expected"),
    [
        ({"presence"}, "up"),
        ({"decreased", "mutation of site"}, "down"),
        ({"site created"}, "site mutated"),
        (set(), "unknown"),
    ],
)
def test_direction(alterations, expected):
    assert direction(alterations) == expected


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("1234567; 7654321", ["1234567", "7654321"]),
        ("PMID:1234567, 7654321|1111111 2222222", ["1234567", "7654321", "1111111", "2222222"]),
        ("1,234,567", ["1234567"]),
        ("1.234.567,00", ["1234567"]),
        ("1234567.0", ["1234567"]),
        ("1.234567E+06", ["1234567"]),
        ("1.23E+06", []),
        ("1.234", []),
    ],
)
def test_numbers_as_spreadsheets_save_them_are_exact_or_counted(cell, expected):
    facts = Facts()
    assert pmids(cell, facts) == expected
    assert bool(facts.file.notes) == (not expected)


def test_a_fasta_with_other_line_ends_and_spaces_reads_the_same(sources, clean):
    path = sources / "uniprot/rodents.fasta"
    path.write_bytes(path.read_text().replace("\n", "\r").replace(" ", "\u00a0").encode())
    pd.testing.assert_frame_equal(tables_of(sources)["Protein"], clean["Protein"])

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kg_loader.sitelists.columns import read_site_table
from kg_loader.sitelists.notation import parse_sites, symbols_meant
from kg_loader.sitelists.peptides import parse_peptide


def short(cell):
    return [(each.owner, *(f"{place.residue}{place.position}" for place in each.places)) for each in parse_sites(cell)]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("Akt pSer473", [("Akt", "S473")]),
        ("p53-Ser15", [("p53", "S15")]),
        ("phospho-ERK1 (Thr202/Tyr204)", [("ERK1", "T202", "Y204")]),
        ("P10636-8_T217", [("P10636-8", "T217")]),
        ("S100A4 S20", [("S100A4", "S20")]),
        ("HLA-B27 S5", [("HLA-B27", "S5")]),
        ("ABC1;S583;", [("ABC1", "S583")]),
        ("ABC1.NP_000001.1:s210s216", [("ABC1.NP_000001.1", "S210", "S216")]),
        ("ABC1-M10m,S12s,Y13", [("ABC1", "S12", "Y13")]),
        ("2-Sep-S218", [("2-Sep", "S218")]),
        ("A0A000_S595_M1_3", [("A0A000", "S595")]),
        ("T42;S30", [("", "T42", "S30")]),
        ("ABC1 S1; ABC2 T2", [("ABC1", "S1"), ("ABC2", "T2")]),
        ("P1 1xOxidation [M3] 2xPhospho [Y476(100); S/T]; P2 1xPhospho [S9]", [("P1", "Y476"), ("P2", "S9")]),
        ("ABC1 K120-ac", []),
        ("RPS6", []),
    ],
)
def test_sites_as_people_write_them(cell, expected):
    assert short(cell) == expected


@given(st.text("STYps12-_;, (A)x[]", max_size=60))
def test_any_text_gives_sites_or_nothing(text):
    assert all(place.residue in "STY" for each in parse_sites(text) for place in each.places)


def test_names_that_spreadsheets_and_papers_change():
    assert symbols_meant("1-Mar") == ["MARCH1", "MARC1"]
    assert symbols_meant("2021-09-02")[0] == "SEPT2"
    assert "GSK3B" in symbols_meant("GSK-3\u03b2")


@pytest.mark.parametrize(
    "cell", ["AMsTK", "AMpSTK", "_AM(ox)S(ph)TK_", "[K].AMS[Phospho (STY)]TK.[R]", "AMS(UniMod:21)TK"]
)
def test_marked_peptides(cell):
    assert parse_peptide(cell) == ("AMSTK", {2})


@pytest.mark.parametrize(
    "text",
    [
        "A1 S1\nB2 T2\n",
        "My hits\n\nA1 S1\r\nB2 T2",
        "Table S1\nid\tWT_T0\nA1 S1\t2\n\t\nB2 T2\t3\n",
        "2,A1 S1\n3,B2 T2\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_site_column_is_found_with_or_without_a_header(text, encoding):
    assert read_site_table(text.encode(encoding), "list", {}, None).cells("site") == ["A1 S1", "B2 T2"]


def test_a_row_of_units_is_not_the_header():
    table = read_site_table(b"Index\tLocalization prob\n\t(share)\nA1_S1\t0.4\nB2_T2\t1\n", "list", {}, None)
    assert table.cells("probability") == ["(share)", "0.4", "1"]

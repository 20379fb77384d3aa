import csv
from types import SimpleNamespace

import openpyxl
import pandas as pd
import pytest

from phoskg import PhosKGError


@pytest.fixture(scope="module")
def kg(trained):
    return trained[0]


@pytest.fixture(scope="module")
def known(kg):
    """Sites of different proteins that are up in one disease and have a kinase."""
    table = kg.query(
        """MATCH (p)-[:HAS_SITE]->(s:Psite {organism: 'human'})-[a:ASSOCIATED_WITH {direction: 'up'}]->(d)
        WHERE EXISTS { (s)<-[:PHOSPHORYLATES]-() } AND size(a.pmids) > 0 AND s.position > 20
        RETURN s.id AS id, s.gene AS gene, p.id AS protein, s.residue AS residue, s.position AS at,
        substring(s.window, 28, 15) AS flank, p.sequence AS sequence,
        d.name AS disease, a.pmids[0] AS pmid ORDER BY id"""
    )
    return [SimpleNamespace(**row) for row in table.drop_duplicates("protein").to_dict("records")]


def fates(kg, *lines, **options):
    table = kg.annotate(kg.read_sites("\n".join(lines).encode(), **options))
    return list(zip(table.phoskg_site, table.phoskg_status))


def test_every_row_comes_back_with_its_cells_and_its_findings(kg, known, cli, tmp_path):
    a, b = known[:2]
    rows = [
        ["Site", "log2FC", "note"],
        [f"{a.gene} {a.residue}{a.at}", "-1,50", " 007 \u00b5\u03b2"],
        ["junk", "", "=1+1"],
        [b.id, "+2", "+"],
    ]
    with (tmp_path / "in.csv").open("w", encoding="utf-8") as file:
        csv.writer(file, delimiter="\t").writerows(rows)
    result = cli(kg, "annotate", tmp_path / "in.csv", "--out", tmp_path / "out.csv", "--fold-change", "log2fc")
    assert "2 resolved" in result.stderr and "1 no site" in result.stderr
    out = pd.read_csv(tmp_path / "out.csv", dtype=str, keep_default_na=False)
    rows[2][2] = "'=1+1"
    assert [list(out)[:3], *out.to_numpy()[:, :3].tolist()] == rows
    assert out.phoskg_site.tolist() == [a.id, "", b.id]
    assert f"{a.disease} (up, PMID {a.pmid})" in out.phoskg_diseases[0]
    assert f"{a.disease} (opposite)" in out.phoskg_agreement[0] and f"{b.disease} (agrees)" in out.phoskg_agreement[2]
    best = kg.query("top-diseases", site=a.id).fillna("").iloc[0]
    assert out.phoskg_predictions[0].startswith(best["name"]) and out.phoskg_reason[0] == best.reason
    assert out.phoskg_kinases[0].startswith("FAKEKIN") and float(out.phoskg_site_score[0]) > 0
    assert "also an input" in cli(kg, "annotate", tmp_path / "in.csv", "--out", tmp_path / "in.csv").stderr


def test_a_maxquant_table(kg, known):
    a, b = known[:2]
    assert fates(
        kg,
        "Proteins\tPositions within proteins\tAmino acid\tSequence window\tLocalization prob\t"
        "Reverse\tPotential contaminant",
        f"{a.protein}-2;{a.protein}\t{a.at + 30};{a.at}\t{a.residue}\t{a.flank}\t0.99\t\t",
        f"{a.protein}-3\t7\t{a.residue}\t{a.flank}\t0.4\t\t",
        f"{a.protein}\t{a.at}\t{a.residue}\tWWWWWWW{a.residue}WWWWWWW\t1\t\t",
        f"{a.protein}\t{a.at}\t{a.residue}\t{a.flank}\t1\t\t+",
        "\t\tS\t\t1\t+\t",
        f"{b.protein}\t3\tK\t\t1\t\t",
    ) == [
        *((a.id, "resolved"), (a.id, "resolved, poorly localised"), ("", "other numbering")),
        *(("", "contaminant"), ("", "decoy"), ("", "other modification")),
    ]


def test_a_peptide_decides(kg, known):
    a = known[0]
    marked = a.flank[:7] + a.residue.lower() + a.flank[8:]
    rows = [
        f"{a.protein},{a.residue}{a.at + shift},{peptide}"
        for shift, peptide in [(0, a.flank), (40, marked), (0, "WWSWWTWWYK")]
    ]
    assert [site for site, _ in fates(kg, "Protein,Residue.Both,Peptide", *rows)] == [a.id, a.id, ""]


def test_groups_and_several_sites_in_a_workbook(kg, known, tmp_path):
    a, b = known[:2]
    second = kg.query("protein-sites", protein=a.protein).query("site != @a.id").site.iloc[0]
    book = openpyxl.Workbook()
    book.active.append(["Accession", "Abundance"])
    cells = [
        f"{a.protein} 3xPhospho [{a.residue}{a.at}(100); {second.partition('_')[2]}(99); S/T]",
        f"{a.protein} 1xPhospho [{a.residue}{a.at}(100)]; {b.protein} 1xPhospho [{b.residue}{b.at}(100)]",
        f"{a.protein} 1xPhospho [S/T]",
    ]
    for name in "Sites", "More":
        sheet = book.create_sheet(name)
        for row in [["Table S1"], ["Modifications in Master Proteins", "Ratio"], *([cell, 1.5] for cell in cells)]:
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(PhosKGError, match="--sheet"):
        kg.read_sites(tmp_path / "book.xlsx")
    table = kg.annotate(kg.read_sites(tmp_path / "book.xlsx", sheet="sites"))
    assert table.phoskg_site.tolist() == [f"{a.id};{second}", "", ""]
    assert table.phoskg_status.tolist() == [
        "resolved, another phosphate not localised",
        "ambiguous group",
        "not localised",
    ]


def test_a_mouse_site_reaches_the_human_one_only_when_asked(kg):
    mouse, human = kg.query("MATCH (m)-[:ORTHOLOG_OF]->(h) RETURN m.id, h.id").iloc[0]
    assert fates(kg, mouse) == [("", "other species")]
    assert fates(kg, mouse, orthologs=True) == [(human, f"resolved, human orthologue of mouse {mouse}")]


def test_mouse_symbols_do_not_pass_as_human(kg, known):
    lines = [f"{each.gene.title()} {each.residue}{each.at}" for each in known[:6]]
    with pytest.raises(PhosKGError, match="--organism"):
        fates(kg, *lines)
    assert {status for _, status in fates(kg, *lines, organism="mouse")} == {"other species"}
    assert [site for site, _ in fates(kg, *lines, organism="human")] == [each.id for each in known[:6]]


def test_under_refseq_numbering_the_right_letter_is_not_enough(kg, known, tmp_path):
    a = known[0]
    sites = set(kg.query("protein-sites", protein=a.protein).canonical_position)
    elsewhere = next(n for n, letter in enumerate(a.sequence, 1) if letter == a.residue and n not in sites)
    line = f"{a.gene}.NP_000001.1:{a.residue.lower()}{elsewhere}"
    assert fates(kg, line) == [("", "other numbering")]
    shifted = ("G" * elsewhere + a.sequence)[a.at :]
    (tmp_path / "searched.fasta").write_text(f">NP_000001.1 invented\n{shifted}\n")
    assert fates(kg, line, fasta=tmp_path / "searched.fasta") == [(a.id, "resolved")]
    [row] = kg.annotate(kg.read_sites(f"{a.gene} {a.residue}{elsewhere}".encode())).itertuples()
    assert (row.phoskg_status, row.phoskg_rests_on) == ("resolved, not in the loaded sources", "gene or sequence alone")


def test_columns_can_be_named_and_bad_input_is_explained(kg, known):
    a = known[0]
    lines = "who;where", f"{a.protein};{a.at}"
    assert fates(kg, *lines, columns={"protein": "who", "site": "where"}) == [(a.id, "resolved")]
    for options, message in (
        ({}, "--column"),
        ({"columns": {"colour": "who"}}, "roles are"),
        ({"sheet": "x"}, "no sheet"),
    ):
        with pytest.raises(PhosKGError, match=message):
            fates(kg, *lines, **options)


def test_enrich_finds_the_planted_module_and_states_its_coverage_first(kg, generated, cli, tmp_path):
    rows = [
        f"{site},{0.01 if (hit := 'MESH:SYN0000' in truth) else 0.5},{0.25 if hit else 1 + len(site) / 99}"
        for site, truth in generated[1].items()
    ]
    (tmp_path / "all.csv").write_text("\n".join(["site,p,FC", *rows]))
    options = "--where", "p < 0.05", "--fold-change", "FC", "--out", tmp_path / "out", "--gmt", tmp_path / "sets.gmt"
    assert cli(kg, "enrich", tmp_path / "all.csv", *options).stdout.startswith(f"{len(rows)} sites on 150 genes")
    terms, activity = (pd.read_csv(tmp_path / "out" / name) for name in ("terms.csv", "kinase_activity.csv"))
    hits = terms[terms.fdr < 0.001].groupby("evidence").id.agg(set)
    assert hits["curated disease"] == {"MESH:SYN0000", "MESH:SYN0001", "MESH:SYN0002"} >= hits["predicted disease"]
    assert hits["kinase"] == set(activity.query("z < -3").id) == {"KINASE:KIN00000", "KINASE:KIN00001"}
    sets = {
        cells[1]: cells[2:] for line in (tmp_path / "sets.gmt").read_text().splitlines() for cells in [line.split("\t")]
    }
    assert set(kg.query("kinase-sites", kinase="FAKEKIN0").site) == set(sets["KINASE:KIN00000"])

    everything, chosen = kg.read_sites(tmp_path / "all.csv"), "\n".join(row for row in rows if ",0.01," in row)
    assert kg.enrich(kg.read_sites(chosen.encode()), background=everything).terms.p.tolist() == pytest.approx(
        terms.p.tolist()
    )
    for where, message in (
        ([], "--where"),
        (["p < 0"], "nothing to compare"),
        (["q < 1"], "no columns 'q'"),
        (["p"], "no condition"),
    ):
        with pytest.raises(PhosKGError, match=message):
            kg.enrich(everything, where)

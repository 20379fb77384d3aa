import json
import shutil

import pytest

from cypher import bulk, schema
from kg_loader.synthetic import generate_sources
from phoskg import PhosKG, PhosKGError


def test_the_graph_is_what_the_report_says_under_constraints(empty, sources):
    report = empty.load(sources)
    with empty.database() as db:
        assert {label: bulk.count(db, f"(x:{label})") for label in report["nodes"]} == report["nodes"]
        assert {name: bulk.count(db, f"()-[x:{name}]->()") for name in report["edges"]} == report["edges"]
        assert {row["labelsOrTypes"][0] for row in db.read("SHOW UNIQUENESS CONSTRAINTS")} >= set(report["nodes"])
    assert len(report["nodes"]) == 9
    assert [name for name, count in (report["nodes"] | report["edges"]).items() if not count] == ["NARROWER_THAN"]
    wrong = "MATCH (p)-[:HAS_SITE]->(s) WHERE substring(p.sequence, s.position - 1, 1) <> s.residue RETURN s"
    assert empty.query(wrong).empty


def test_loading_twice_changes_nothing(empty, sources, snapshot):
    empty.load(sources)
    before = snapshot(empty)
    assert empty.load(sources)["changes"] == {}
    (sources / "README.md").write_text("With a new file, every table is built and compared again.")
    assert empty.load(sources)["changes"] == {}
    assert snapshot(empty) == before


def test_a_new_release_gives_the_graph_of_that_release_alone(empty, sources, snapshot, tmp_path):
    empty.load(sources)
    alone = snapshot(empty)
    generate_sources(tmp_path / "other", proteins=160, seed=1)
    assert empty.load(tmp_path / "other", allow_shrink=True)["changes"]["Protein"]["changed"] >= 150
    changes = empty.load(sources, allow_shrink=True)["changes"]
    assert changes["Psite"]["added"] and changes["Psite"]["withdrawn"]
    assert snapshot(empty) == alone


def test_what_users_added_survives(empty, sources, tmp_path):
    extra = shutil.copytree(sources, tmp_path / "extra")
    (extra / "more.csv").write_text("site\nQ99991_S1\nQ99991_S2\nQ99991_S3\n")
    empty.load(extra)
    with empty.database() as db:
        db.write("MATCH (s:Psite {id: 'Q99991_S1'}) CREATE (s)-[:ASSOCIATED_WITH]->(:Disease {id: 'MINE:1'})")
        db.write("MATCH (s:Psite {id: 'Q99991_S2'}) SET s.note = 'mine'")
        db.write(
            "MATCH (s:Psite), (d:Disease {id: 'MESH:SYN0000'}) WITH s, d LIMIT 1 CREATE (s)-[:ASSOCIATED_WITH]->(d)"
        )
    report = empty.load(sources, allow_shrink=True)
    left = empty.query("MATCH (s:Psite) WHERE s.id STARTS WITH 'Q99991' RETURN s.id AS id, s:Withdrawn AS out")
    assert dict(left.values) == {"Q99991_S1": True, "Q99991_S2": True}
    assert len(empty.query("MATCH ()-[r:ASSOCIATED_WITH]->() RETURN r")) == report["edges"]["ASSOCIATED_WITH"] + 2
    with pytest.raises(PhosKGError, match="no site"):
        empty.query("curated-diseases", site="Q99991_S1")
    data = empty.export()
    assert (data["Psite"].num_nodes, data["Disease"].num_nodes) == (
        report["nodes"]["Psite"],
        report["nodes"]["Disease"],
    )
    assert data[schema.ASSOCIATION.triple].edge_label_index.size(1) == report["edges"]["ASSOCIATED_WITH"]

    empty.load(extra)
    assert empty.query("MATCH (n:Withdrawn) RETURN n").empty
    assert empty.query("MATCH (s:Psite {id: 'Q99991_S2'}) RETURN s.note AS note").note[0] == "mine"


def test_a_missing_shrunken_or_broken_source_changes_nothing(empty, sources, snapshot, cli):
    empty.load(sources)
    before, path = snapshot(empty), sources / "psp/Kinase_Substrate_Dataset"
    lines = path.read_text().splitlines(keepends=True)
    for text, cause in (None, "is missing"), ("".join(lines)[:-20], "ends after"), ("".join(lines[:100]), "down from"):
        path.write_text(text) if text else path.unlink()
        result = cli(empty, "load", "--sources", sources)
        assert (result.returncode, cause in result.stderr, result.stdout) == (2, True, "")
    assert snapshot(empty) == before
    assert empty.status()["complete"]
    report = json.loads(cli(empty, "load", "--sources", sources, "--allow-shrink", "--json").stdout)
    assert report["edges"]["PHOSPHORYLATES"] == 96


def test_a_killed_load_is_not_complete_and_the_next_mends_it(empty, sources, snapshot, cli, tmp_path):
    empty.load(sources)
    whole = snapshot(empty)
    generate_sources(tmp_path / "large", proteins=2000, seed=1)
    loading = cli(empty, "load", "--sources", tmp_path / "large", wait=False)
    with empty.database() as db:
        while bulk.count(db, "(x:Protein)") < 2000 and loading.poll() is None:
            pass
    loading.kill()
    loading.wait()
    assert empty.status()["complete"] is False
    with pytest.raises(PhosKGError, match="has not finished"):
        empty.train()
    empty.load(sources)
    assert snapshot(empty) == whole


def test_edges_deleted_by_hand_come_back(empty, sources):
    empty.load(sources)
    with empty.database() as db:
        db.write("MATCH (p:Protein {id: 'SYN00001'}) DETACH DELETE p")
    assert set(empty.load(sources)["changes"]) == {"Protein", "HAS_SITE", "ENCODES"}


def test_a_dry_run_needs_no_database(sources, tmp_path):
    assert PhosKG(home=tmp_path / "home").load(sources, dry_run=True)["nodes"]["Psite"] > 500
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize("kept", [["ptmd", "ctd/CTD_diseases.tsv.gz", "uniprot"], ["own"]])
def test_any_subset_with_associations_trains(kept, empty, sources, tmp_path, like):
    (sources / "own").mkdir()
    rows = "".join(f"P{10000 + n}_S{n + 1},MESH:D00000{n % 3},Invented {n % 3}\n" for n in range(40))
    (sources / "own/lab.csv").write_text(f"site,disease,disease_name\n{rows}")
    for name in kept:
        (tmp_path / "few").mkdir(exist_ok=True)
        shutil.move(sources / name, tmp_path / "few")
    assert "PSP Kinase_Substrate_Dataset" in empty.load(tmp_path / "few")["missing"]
    quick = like(empty, dual_view={"epochs": 2}, graphphos={"epochs": 1})
    edges = quick.publish(quick.train().id)
    assert edges["PREDICTED_ASSOCIATION"] > 0
    assert (edges["PREDICTED_SITE"] > 0) == ("uniprot" in kept)

import gzip
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from cypher import bulk
from kg_loader.synthetic import generate_sources
from phoskg import PhosKGError

DISEASE = "MESH:SYN0000"
RUNS_WITH_EDGES = "MATCH ()-[r:PREDICTED_ASSOCIATION|PREDICTED_SITE]->() RETURN DISTINCT r.run_id AS run"


@pytest.fixture
def kg(empty, sources, trained):
    """A loaded home with three copies of a run: a, b and c."""
    empty.load(sources)
    for name in "abc":
        folder = shutil.copytree(trained[1].folder, empty.settings.home / "runs" / name)
        (folder / "run.json").write_text(json.dumps(trained[1].record | {"id": name}))
    return empty


def test_both_kinds_of_prediction_become_edges(trained):
    kg, run = trained
    stored = kg.query("MATCH (s)-[p:PREDICTED_ASSOCIATION]->(d) RETURN s.id AS site, d.id AS disease, p.score AS score")
    expected = pd.read_parquet(run.predictions("ranker"))[list(stored)]
    assert sorted(map(tuple, stored.values)) == sorted(map(tuple, expected.values))
    assert kg.query(
        "MATCH (s)-[:PREDICTED_ASSOCIATION]->(d)<-[:ASSOCIATED_WITH]-()-[:ORTHOLOG_OF*0..1]->(s) RETURN s"
    ).empty
    sites = kg.query(
        """MATCH (p:Protein)-[r:PREDICTED_SITE]->(s) RETURN p.id AS protein, s:CandidateSite AS candidate,
        s.id = p.id + '_' + substring(p.sequence, r.position - 1, 1) + r.position AS placed,
        EXISTS { (:Psite {id: s.id}) } AS known"""
    )
    assert sites.placed.all()
    assert (sites.candidate != sites.known).all()
    assert sites.groupby("protein").candidate.sum().max() == run.settings.top_per_protein


def test_publish_replaces_and_rollback_walks_back(kg):
    with pytest.raises(PhosKGError, match="No earlier run"):
        kg.rollback()
    edges = [kg.publish(name) for name in "abcc"]
    assert edges == [edges[0]] * 4
    for expected in "ba":
        assert kg.rollback() == expected
        assert [run["id"] for run in kg.runs() if run["live"]] == kg.query(RUNS_WITH_EDGES).run.tolist() == [expected]
    with pytest.raises(PhosKGError, match="No earlier run"):
        kg.rollback()


def test_an_interrupted_publish_is_unseen_and_swept(kg, sources, monkeypatch):
    kg.publish("a")
    before, create = kg.query("top-sites", disease=DISEASE), bulk.create_edges

    def create_then_die(*arguments):
        create(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(bulk, "create_edges", create_then_die)
        kg.publish("b")
    assert set(kg.query(RUNS_WITH_EDGES).run) == {"a", "b"}
    pd.testing.assert_frame_equal(kg.query("top-sites", disease=DISEASE), before)
    kg.load(sources)
    assert set(kg.query(RUNS_WITH_EDGES).run) == {"a"}


def test_a_write_that_outlives_its_command_is_waited_for(kg):
    kg.publish("a")
    slow = "UNWIND range(1, 3000) AS a UNWIND range(1, 3000) AS b WITH sum(a % b) AS n CREATE (:Late {n: n})"
    with kg.database() as db, ThreadPoolExecutor(1) as pool:
        writing = pool.submit(db.write, slow)
        while not (
            db.read("SHOW TRANSACTIONS YIELD currentQuery WHERE currentQuery = $slow", slow=slow) or writing.done()
        ):
            pass
        with kg._exclusive():
            assert bulk.count(db, "(x:Late)") == 1


def test_a_reader_always_sees_one_whole_run(kg):
    kg.publish("a")
    seen = set()
    with ThreadPoolExecutor(1) as pool:
        publishing = pool.submit(lambda: [kg.publish(name) for name in "bcabca"])
        while not publishing.done():
            answer = kg.query("top-sites", disease=DISEASE)
            assert (len(answer), answer.run_id.nunique()) == (50, 1)
            seen.add(answer.run_id[0])
    assert publishing.result() and len(seen) > 1


def test_a_pair_that_became_curated_is_no_prediction(kg, sources):
    kg.publish("a")
    site = kg.query("top-sites", disease=DISEASE).site[0]
    (sources / "news.csv").write_text(f"site,disease\n{site},{DISEASE}\n")
    kg.load(sources)
    assert site not in set(kg.query("top-sites", disease=DISEASE).site)
    kg.publish("b")
    assert site not in set(kg.query("top-sites", disease=DISEASE).site)


def test_a_candidate_that_became_known_is_no_candidate(kg, sources):
    kg.publish("a")
    site = kg.query("MATCH (c:CandidateSite) RETURN c.id AS id LIMIT 1").id[0]
    (sources / "news.csv").write_text(f"site\n{site}\n")
    kg.load(sources)
    assert kg.query("site-scores", protein=site.partition("_")[0]).set_index("site").known[site]


def test_a_run_comes_back_after_its_sites_were_withdrawn_or_curated(kg, sources):
    edges = kg.publish("a")
    kg.publish("b")
    withdrawn, *others = kg.query("top-sites", disease=DISEASE).site
    protein = withdrawn.partition("_")[0]
    curated = next(site for site in others if not site.startswith(protein))
    for path in sources.glob("[apu]*/*"):
        opened = gzip.open if path.suffix == ".gz" else open
        with opened(path, "rt") as stream:
            lines = [line for line in stream if protein not in line]
        with opened(path, "wt") as stream:
            stream.writelines(lines)
    (sources / "news.csv").write_text(f"site,disease\n{curated},{DISEASE}\n")
    assert kg.load(sources)["changes"]["Psite"]["withdrawn"]
    assert kg.rollback() == "a"
    assert {withdrawn, curated}.isdisjoint(now := kg.query("top-sites", disease=DISEASE).site) and len(now) > 40
    assert kg.publish("a")["PREDICTED_ASSOCIATION"] < edges["PREDICTED_ASSOCIATION"]


def test_a_users_own_runs_and_candidates_are_left_alone(kg):
    mine = (
        "MATCH (n) WHERE n.id STARTS WITH 'mine' OR n.note = 'mine' RETURN n.id AS id, n.current AS current ORDER BY id"
    )
    kg.publish("a")
    with kg.database() as db:
        db.write("MATCH (c:CandidateSite) WITH c LIMIT 1 SET c.note = 'mine'")
        db.write("CREATE (:Run {id: 'mine 1', current: true}), (:CandidateSite {id: 'mine 2', name: 'mine'})")
    before = kg.query(mine)
    (kg.settings.home / "runs/b/graphphos.parquet").unlink()
    kg.publish("b")
    assert len(before) == 3 and kg.query(mine).equals(before) and len(kg.query("MATCH (c:CandidateSite) RETURN c")) == 2
    assert kg.query("provenance").run_id.tolist() == ["b"]


def test_a_database_of_format_1_is_migrated(kg):
    kg.publish("a")
    with kg.database() as db:
        db.write("MATCH (c:CandidateSite) REMOVE c.phoskg_digest")
        db.write("MATCH (g:PhosKG) SET g.format = 1 REMOVE g.folder")
        db.write("MATCH (p:Protein) REMOVE p.backbone")
    assert len(kg.query("top-sites", disease=DISEASE)) == 50
    assert len(kg.predict("a")["graphphos"])
    (kg.settings.home / "runs/b/graphphos.parquet").unlink()
    kg.publish("b")
    assert kg.query("MATCH (c:CandidateSite) RETURN c").empty
    assert kg.query("MATCH (g:PhosKG) RETURN g.format AS format").format[0] == 2


def test_a_run_on_other_sequences_puts_no_score_on_them(kg, tmp_path):
    kg.publish("a")
    generate_sources(tmp_path / "other", proteins=150, seed=1)
    kg.load(tmp_path / "other", allow_shrink=True)
    assert kg.query("MATCH ()-[r:PREDICTED_SITE]->() RETURN r").empty
    assert kg.publish("b")["PREDICTED_SITE"] == 0

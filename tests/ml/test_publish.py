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


def test_a_run_on_other_sequences_puts_no_score_on_them(kg, tmp_path):
    kg.publish("a")
    generate_sources(tmp_path / "other", proteins=150, seed=1)
    kg.load(tmp_path / "other", allow_shrink=True)
    assert kg.query("MATCH ()-[r:PREDICTED_SITE]->() RETURN r").empty
    assert kg.publish("b")["PREDICTED_SITE"] == 0

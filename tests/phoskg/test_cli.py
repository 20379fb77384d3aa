import csv
import io
import json
import os
import shutil
import subprocess
import sys

import pytest

from cypher.library import named_queries
from phoskg import PhosKG, PhosKGError

DISEASE = "MESH:SYN0000"


def test_top_sites_and_top_diseases_agree_in_every_format(trained, cli):
    kg, run = trained
    name = kg.query("curated-counts").set_index("disease").name[DISEASE]
    ask = ("query", "top-sites", "--param", f"disease={name.upper()}", "--format")
    result = cli(kg, *ask, "json")
    rows = json.loads(result.stdout)
    assert "Synthetic data" in result.stderr
    assert [row["rank"] for row in rows] == list(range(1, 51))
    assert [row["score"] for row in rows] == sorted((row["score"] for row in rows), reverse=True)
    assert {row["run_id"] for row in rows} == {run.id}
    assert [float(row["score"]) for row in csv.DictReader(io.StringIO(cli(kg, *ask, "csv").stdout))] == [
        row["score"] for row in rows
    ]
    assert rows[0]["name"] in cli(kg, *ask, "table").stdout.splitlines()[1]
    diseases = kg.query("top-diseases", site=rows[0]["name"].lower())
    assert diseases["rank"].tolist() == list(range(1, 11))
    assert diseases.set_index("disease").score[DISEASE] == rows[0]["score"]


def test_evidence_from_an_orthologue_reaches_the_human_site_marked(trained):
    kg = trained[0]
    [row] = kg.query(
        "MATCH (h)<-[:ORTHOLOG_OF]-(m)-[:ASSOCIATED_WITH]->(d) RETURN h.id AS human, m.name AS mouse, d.id AS id"
    )[:1].itertuples()
    assert row.mouse.endswith("(mouse)")
    by_site, by_disease = kg.query("curated-diseases", site=row.human), kg.query("curated-sites", disease=row.id)
    assert (row.id, row.mouse) in zip(by_site.disease, by_site.from_ortholog)
    assert (row.human, row.mouse) in zip(by_disease.site, by_disease.from_ortholog)


def test_kinases_and_functions_keep_their_strength(trained):
    kg = trained[0]
    site = kg.query("MATCH ()-[:PHOSPHORYLATES {in_vivo: false}]->(s)-[:HAS_FUNCTION]->() RETURN s.id AS id").id[0]
    assert kg.query("site-kinases", site=site)[["organism", "in_vivo", "in_vitro"]].values.tolist() == [
        ["human", False, True]
    ]
    assert kg.query("site-functions", site=site)[["kind", "effect"]].values.tolist() == [
        ["function", "induced"],
        ["process", "induced"],
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["query", "top-sites", "--param", "disease=Synthetic"], "Nearest: Synthetic"),
        (["query", "top-sites", "--param", "disease=x' OR true //"], "has no disease"),
        (["query", "top-diseases", "--param", "site=FAKE1 S1"], "Nearest: FAKE1"),
        (["query", "top-diseases", "--param", "site=tau"], "is not a site"),
        (["query", "top-sites"], "takes --param disease="),
        (["query", "top-sites", "--param", "disease"], "name=value"),
        (["query", "top-site"], "The named ones are"),
        (["query", "MATCH (n) DETACH DELETE n"], "read access"),
        (["query", "MATCH oops"], "Invalid input"),
        (["publish", "nothing"], "no readable run"),
        (["load", "--sources", "/no/such/folder"], "not a folder"),
        (["export", "--out", "/no/such/folder/graph.pt"], "Cannot write"),
        (["train", "--set", "dual_view.hiden=3"], "dual_view.hiden"),
        (["train", "--model", "oracle"], "dual-view"),
    ],
)
def test_bad_input_ends_with_code_2_and_one_message(arguments, message, trained, cli):
    result = cli(trained[0], *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_an_empty_graph_and_a_missing_run_say_what_to_do(empty, sources):
    with pytest.raises(PhosKGError, match="phoskg load"):
        empty.query("top-sites", disease=DISEASE)
    empty.load(sources)
    with pytest.raises(PhosKGError, match="phoskg train"):
        empty.query("top-sites", disease=DISEASE)


def test_text_stays_text(trained, cli):
    ask = ("query", "RETURN $a AS a, $b AS b, $c AS c", "--param", "a==1+1", "--param", "b=-2", "--param", "c=[red]x")
    assert cli(trained[0], *ask, "--format", "csv").stdout == "a,b,c\n'=1+1,-2,[red]x\n"
    assert "[red]x" in cli(trained[0], *ask).stdout


def test_listings(trained, cli):
    kg, run = trained
    assert set(named_queries()) <= set(cli(kg, "query").stdout.split())
    assert cli(kg, "runs").stdout.splitlines()[1].split()[:2] == [run.id, "yes"]


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import phoskg.cli", "neo4j"),
        ("import phoskg; phoskg.PhosKG().query('curated-counts')", "torch"),
    ],
)
def test_light_commands_import_nothing_heavy(code, absent, trained, environment_of):
    check = f"{code}; import sys; assert {absent!r} not in sys.modules"
    assert subprocess.run([sys.executable, "-c", check], env=os.environ | environment_of(trained[0])).returncode == 0


@pytest.fixture
def installed(tmp_path_factory, request, monkeypatch):
    """A folder with the wheel unpacked, which commands then run from in place of the checkout."""
    folder, root = tmp_path_factory.mktemp("a wheel"), request.config.rootpath
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=root, check=True)
    shutil.unpack_archive(next(folder.glob("*.whl")), folder, "zip")
    monkeypatch.chdir(folder)
    assert (folder / "dashboard/static/panel.js").exists() and (folder / "cypher/queries/top-sites.cypher").exists()
    return folder


def test_the_wheels_demo_runs_in_its_own_home_and_never_on_the_users_server(installed, empty, cli, tmp_path):
    login, kg = empty.login(), PhosKG(home=tmp_path)
    result = cli(kg, "demo", "--no-dashboard", NEO4J_URI=login.uri, NEO4J_PASSWORD=login.password, PATH="")
    assert result.returncode == 0, result.stderr
    assert "(synthetic data)" in result.stdout and "is live" in result.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["demo"]
    assert empty.status()["complete"] is None
    [record] = tmp_path.glob("demo/runs/*/run.json")
    for metrics in json.loads(record.read_text())["metrics"].values():
        first, *_, last = metrics["model"]
        assert metrics["model"][first] > 0.5 and metrics["model"][last] > metrics["baseline"][last]

import re
import shlex
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from cypher.library import named_queries
from docs.generate import PAGES
from phoskg.cli import app

ROOT = Path(__file__).parents[1]
TEXTS = {path.stem: path.read_text(encoding="utf-8") for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))}
QUERIES, API = TEXTS["queries"], TEXTS["api"]
# Indented lines, and the start page's table.
COMMANDS = sorted(
    {*re.findall(r"(?m)^    (?:\w+=\S+ )?phoskg (.+)", "\n".join(TEXTS.values()))}
    | {*re.findall(r"\| `phoskg (.+?)` \|", TEXTS["index"])}
)
ONLY_PARSED = "demo|dashboard|fetch|run |train|retrain|evaluate|score-pairs|rollback|db restore"


@pytest.fixture
def at_home(trained, environment_of, monkeypatch, tmp_path):
    for name, value in environment_of(trained[0]).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    return trained[0]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_generated_pages_are_current(path):
    assert path.read_text(encoding="utf-8") == PAGES[path](), "run python -m docs.generate"


def test_the_queries_page_lists_every_query_and_its_examples_run(at_home):
    assert all(f"| `{name}` |" in QUERIES for name in named_queries())
    pairs = at_home.query("MATCH (s:Psite {organism: 'human'}) RETURN s.id AS site, s.position % 7 / 50.0 AS p")
    pairs.to_csv("my_sites.csv", index=False)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", API, re.DOTALL):
        exec(example, names)
    assert len(names["sites"]) == 50 and names["why"].reason[0] == names["sites"].reason[0]
    assert names["findings"].phoskg_site.tolist() == pairs.site.tolist() and len(names["enriched"].terms)
    assert (
        [row["site"] for row in names["records"]]
        == [row["site"] for row in names["rows"]]
        == names["sites"].site.tolist()
    )
    assert names["losses"][-1] < 0.9 * names["losses"][0]
    [cypher] = re.findall(r"```cypher\n(.*?)```", QUERIES, re.DOTALL)
    assert len(at_home.query(cypher, disease=names["disease"])) == 10


def test_the_commands_run(at_home, trained, generated):
    sites = at_home.query("MATCH (s:Psite {organism: 'human'}) RETURN s.id AS site, s.position % 7 / 50.0 AS p")
    sites = sites.assign(**{"log2FC": sites.index % 5 - 2, "Ratio H/L normalized": 2})
    for name in "Phospho (STY)Sites.txt", "my_sites.txt", "results.csv", "all_measured.txt", "hits.txt":
        sites[: 50 if name == "hits.txt" else None].to_csv(name, index=False)
    Path("proteins.fasta").write_text(">one\nMKRKASPEELT\n")
    Path("sources").symlink_to(generated[0])
    Path("models").symlink_to(generated[0] / "structures")
    invented = {"alzheimers|parkinsons": "MESH:SYN0000", "tau T217": sites.site[0], "P04637": "SYN00001"}
    assert len(COMMANDS) > 25
    for line in COMMANDS:
        for real, name in (invented | {"RUN": trained[1].id, "^schedule": "schedule --dry-run"}).items():
            line = re.sub(real, name, line)
        words = shlex.split(line, comments=True)
        if re.match(ONLY_PARSED, line):
            command = typer.main.get_command(app)
            while hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            command.make_context("phoskg", words)
        else:
            result = CliRunner().invoke(app, words)
            assert result.exit_code == 0, (line, result.output, result.exception)

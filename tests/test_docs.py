import re
from pathlib import Path

import pytest

from cypher.library import named_queries
from docs.generate import PAGES

QUERIES, API = (
    (Path(__file__).parents[1] / f"docs/{name}.md").read_text(encoding="utf-8") for name in ("queries", "api")
)


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_generated_pages_are_current(path):
    assert path.read_text(encoding="utf-8") == PAGES[path](), "run python -m docs.generate"


def test_the_queries_page_lists_every_query_and_its_examples_run(trained, environment_of, monkeypatch, tmp_path):
    assert all(f"| `{name}` |" in QUERIES for name in named_queries())
    for name, value in environment_of(trained[0]).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    pairs = trained[0].query("MATCH (s:Psite {organism: 'human'}) RETURN s.id AS site, s.position % 7 / 50.0 AS p")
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
    assert len(trained[0].query(cypher, disease=names["disease"])) == 10

import re
from pathlib import Path

import pytest

from cypher.library import named_queries
from docs.generate import PAGES

QUERIES = (Path(__file__).parents[1] / "docs/queries.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_generated_pages_are_current(path):
    assert path.read_text(encoding="utf-8") == PAGES[path](), "run python -m docs.generate"


def test_the_queries_page_lists_every_query_and_its_examples_run(trained, monkeypatch, tmp_path):
    assert all(f"| `{name}` |" in QUERIES for name in named_queries())
    monkeypatch.setenv("PHOSKG_HOME", str(trained[0].settings.home))
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", QUERIES, re.DOTALL):
        exec(example, names)
    assert len(names["sites"]) == 50
    assert names["labels"].size(1) > 0
    [cypher] = re.findall(r"```cypher\n(.*?)```", QUERIES, re.DOTALL)
    assert len(trained[0].query(cypher, disease=names["disease"])) == 10

"""Each feature as each interface offers it. Fields in braces are the sources' folder, the newest run and hubs' ids."""

import contextlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cypher.library import named_queries
from phoskg import PhosKG


@dataclass
class Feature:
    cli: str = ""
    api: str = ""  # An expression over `kg`.
    cypher: str = ""  # The name of a query's file.
    page: str = ""
    drawn: str = ""  # The label of the last thing that the page draws.
    parameters: dict | None = None
    # A long job runs once in each interface: the command meets it cold, and the API warm.
    long: bool = False


_home = cache(PhosKG)


def evaluate(expression):
    with Path("log.txt").open("a") as log, contextlib.redirect_stderr(log):
        eval(expression, {"kg": _home()})


BUILDING = {
    "load": Feature("load --sources {sources!r}", "kg.load({sources!r})", long=True),
    "train": Feature("train", "kg.train()", long=True),
    "publish": Feature("publish {first}", "kg.publish({newest!r})", long=True),
}
_PAGES = {
    "top-sites": ("disease?id={disease}", "Related diseases"),
    "explain": ("site?id={site}&why={predicted}", "Functions and processes"),
    "protein-sites": ("protein?id={protein}", "Candidate sites"),
    "kinase-sites": ("kinase?id={kinase}", "Sites"),
}


def _query(name, parameters):
    fields = {each: "{predicted}" if (name, each) == ("explain", "disease") else f"{{{each}}}" for each in parameters}
    options = "".join(f" --param {each}={field}" for each, field in fields.items())
    keywords = "".join(f", {each}='{field}'" for each, field in fields.items())
    return Feature(f"query {name}{options}", f"kg.query('{name}'{keywords})", name, *_PAGES.get(name, ("", "")), fields)


USING = {
    **{f"query {name}": _query(name, each.parameters) for name, each in named_queries().items()},
    "explain on demand": Feature(
        "query explain --param site={site} --param disease={rare}",
        "kg.explain('{site}', '{rare}')",
        page="site?id={site}&why={rare}",
        drawn="Functions and processes",
    ),
    "search": Feature(api="kg.search('disease')", page="search?q=disease", drawn="Matches"),
    "explore": Feature(page="explore?kind=protein&id={protein}", drawn="Neighbourhood"),
    "runs": Feature("runs", "kg.runs()", page="models?", drawn="Runs"),
    "help": Feature("--help"),
    **{
        f"annotate {rows}": Feature(
            f"annotate {rows}.txt --out out.csv",
            f"kg.annotate(kg.read_sites('{rows}.txt'))",
            page=f"my-data#{rows}.txt",
            drawn="Findings",
        )
        for rows in ("few", "many")
    },
    "enrich many": Feature(
        "enrich many.txt --where 'p < 0.05'", "kg.enrich(kg.read_sites('many.txt'), ['p < 0.05'])", long=True
    ),
    "scan": Feature("scan proteins.fasta --out out.csv", "kg.scan(['proteins.fasta'])"),
    "retrain unchanged": Feature("retrain", "kg.retrain()"),
    "export": Feature("export --out graph.pt", "kg.export('graph.pt')", long=True),
    "score-pairs": Feature(
        "score-pairs --train train.csv --pairs pairs.csv --out out.csv",
        "kg.score_pairs('train.csv', 'pairs.csv')",
        long=True,
    ),
    "evaluate a fold": Feature("evaluate papers --folds 1", "kg.evaluate(['papers'], folds=1)", long=True),
    "backup": Feature("db backup all.zip --overwrite", "kg.backup('all.zip', overwrite=True)", long=True),
    "restore": Feature("db restore all.zip --overwrite", "kg.restore('all.zip', overwrite=True)", long=True),
}

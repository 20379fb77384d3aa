"""`evaluate` and `score-pairs`: from files and the graph to the models, and back."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from cypher.errors import PhosKGError
from kg_loader.load import load_tables
from kg_loader.site_index import SiteIndex
from ml.association.models import BASELINES, fit_scorer, require_known
from ml.association.predictor import score_pairs
from ml.cache import EmbeddingCache
from ml.encoders import TextEncoder
from ml.evaluation.analyses import analyse
from ml.evaluation.associations import evaluate
from ml.evaluation.protocols import BENCHMARK_FILES, PROTOCOLS, Inputs, with_earlier_facts
from ml.evaluation.report import as_html
from ml.evaluation.sites import SITE_PROTOCOLS, SiteTrials
from ml.graph import Graph
from ml.settings import TrainingSettings
from ml.site.proteins import proteins_of
from phoskg.pair_tables import read_pairs
from phoskg.site_benchmarks import read_site_benchmarks

ANALYSES = "analyses"


def gather_inputs(graph: Graph, index: SiteIndex | None, benchmarks: Path | None, earlier: Path | None) -> Inputs:
    tables = {}
    for name in BENCHMARK_FILES:
        if benchmarks and index and (path := next(benchmarks.rglob(f"{name}.csv"), None)):
            graph, table = read_pairs(path, graph, index)
            tables[name] = table.usable()
    return Inputs(graph, with_earlier_facts(graph, load_tables(earlier)) if earlier else None, tables)


def site_trials(graph: Graph, benchmarks: Path | None, settings: TrainingSettings, cache: EmbeddingCache) -> SiteTrials:
    library = graph.nodes["Protein"].sequence
    return SiteTrials(proteins_of(graph), library, read_site_benchmarks(benchmarks), settings, cache)


def run_protocols(
    names: list[str], models: list[str], inputs: Inputs, sites: SiteTrials, encode: TextEncoder, folds: int
) -> dict[str, Any]:
    require_known(models)
    for name in names:  # What is missing is said now, not after hours.
        if name in PROTOCOLS:
            PROTOCOLS[name].prepare(inputs)
        elif name in SITE_PROTOCOLS:
            sites.require(name)
        elif name != ANALYSES:
            known = ", ".join((*PROTOCOLS, ANALYSES, *SITE_PROTOCOLS))
            raise PhosKGError(f"There is no protocol '{name}'. There are {known}.")
    settings, results = sites.settings, {}
    for name in names:
        if name in PROTOCOLS:
            results[name] = evaluate(name, models, inputs, settings, encode, folds)
        elif name in SITE_PROTOCOLS:
            results |= {f"{name}, {part}" if part else name: found for part, found in SITE_PROTOCOLS[name][0](sites)}
    report = {
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "fingerprint": inputs.graph.fingerprint,
        "synthetic": inputs.graph.synthetic,
        "settings": settings.model_dump(),
        "protocols": results,
    }
    return report | ({ANALYSES: analyse(inputs.graph, models, settings, encode)} if ANALYSES in names else {})


def save_report(report: dict[str, Any], folder: Path) -> None:
    (folder / "evaluation.json").write_text(json.dumps(report, indent=2), encoding="utf-8")
    (folder / "evaluation.html").write_text(as_html(report), encoding="utf-8")


def score_table(
    graph: Graph,
    index: SiteIndex,
    train: Path,
    pairs: Path,
    model: str,
    settings: TrainingSettings,
    encode: TextEncoder,
) -> pd.DataFrame:
    """The rows of `pairs` with a `score`, which is empty where the site or the disease was not found."""
    require_known([model])
    graph, known = read_pairs(train, graph, index)
    graph, asked = read_pairs(pairs, graph, index, labelled=False)
    scorer = fit_scorer(model, graph.with_edges(ASSOCIATED_WITH=known.usable()), settings, encode)
    usable, scores = asked.usable(), np.full(len(asked.pairs), np.nan)
    if len(usable):
        raw = score_pairs(scorer, usable.source.to_numpy(), usable.target.to_numpy()).astype(float)
        scores[usable.index] = raw if model in BASELINES else expit(raw)
    return asked.table.with_columns(pd.DataFrame({"score": scores}))

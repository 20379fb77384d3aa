"""Run the association protocols for any models, fold by fold."""

from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from cypher.errors import PhosKGError
from cypher.progress import stage
from ml.association import folds
from ml.association.folds import Fold
from ml.association.known import genes
from ml.association.models import BASELINES, fit_scorer
from ml.association.predictor import Scorer, score_pairs
from ml.encoders import TextEncoder
from ml.evaluation import measures
from ml.evaluation.protocols import PROTOCOLS, Inputs, Trial
from ml.settings import TrainingSettings

Result = dict[str, Any]
Metrics = Callable[[pd.DataFrame], dict[str, float]]


def evaluate(
    name: str, models: list[str], inputs: Inputs, settings: TrainingSettings, encode: TextEncoder, count: int
) -> Result:
    """`count` limits the folds. The trivial baselines always take part."""
    trial, models = PROTOCOLS[name].prepare(inputs), list(dict.fromkeys([*models, *BASELINES]))
    tables = []
    reliability: dict[str, pd.DataFrame] = {}
    for number, fold in enumerate(islice((each for each in trial.folds if len(each.test)), count), 1):
        for model in models:
            with stage(f"{name}, fold {number}, {model}"):
                table, bins = judge(fit_scorer(model, fold.train, settings, encode), fold, trial, model in BASELINES)
            tables.append(table.assign(model=model, fold=number))
            if bins is not None and model not in BASELINES and name == "papers":
                reliability[model] = reliability.get(model, 0) + bins
    if not tables:
        raise PhosKGError(
            f"The {name} protocol has no pairs to hold out. For `papers` and `time`, pairs need PubMed ids."
        )
    pairs = pd.concat(tables, ignore_index=True)
    metrics = measures.label_metrics if "label" in pairs else measures.ranking_metrics
    subsets = {} if "label" in pairs else {column: pairs[column] for column in pairs.select_dtypes(bool)}
    if name == "papers":
        subsets["folds 6 to 10, which chose no default"] = pairs.fold > 5
    return {
        "about": PROTOCOLS[name].about,
        "folds": int(pairs.fold.max()),
        "diseases": int(trial.graph.pairs.target.nunique()),
        **summarise(pairs, metrics),
        "subsets": {title: summarise(pairs[inside], metrics) for title, inside in subsets.items() if inside.any()},
        "reliability": {model: bins.reset_index().to_dict("records") for model, bins in reliability.items()},
    }


def judge(scorer: Scorer, fold: Fold, trial: Trial, uncalibrated: bool) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """A row for each held-out pair, and the fold's reliability table."""
    test = fold.test.reset_index(drop=True)
    # Stands in for the fold where a protocol has only one.
    group = genes(fold.train.sites)[test.source] % folds.FOLDS
    if "label" in test:
        score = score_pairs(scorer, test.source.to_numpy(), test.target.to_numpy())
        cut = np.quantile(score, 1 - fold.train.pairs.label.mean()) if uncalibrated else 0
        return pd.DataFrame({"label": test.label, "score": score, "called": score > cut, "group": group}), None
    ranks, bins = measures.rank_pairs(scorer, fold, trial.graph)
    marks = measures.subsets(fold) | {title: mark(test) for title, mark in trial.marks.items()}
    return ranks.assign(group=group, **marks), bins


def summarise(pairs: pd.DataFrame, metrics: Metrics) -> Result:
    """Means over folds with 95% intervals, and a paired t test against the best baseline."""
    unit = "fold" if pairs.fold.nunique() > 1 else "group"
    by_unit, values = {}, {}
    for model, table in pairs.groupby("model", sort=False):
        parts = [part for _, part in table.groupby(unit) if "label" not in part or part.label.nunique() > 1]
        by_unit[model] = pd.DataFrame(map(metrics, parts or [table]))
        values[model] = by_unit[model].mean() if unit == "fold" else pd.Series(metrics(table))
    found: Result = {model: {} for model in values}
    for metric in values[model].index:
        best = max(BASELINES, key=lambda baseline: values[baseline][metric])
        for model, table in by_unit.items():
            cells, rival, value = table[metric], by_unit[best][metric], float(values[model][metric])
            half = float(stats.t.ppf(0.975, len(cells) - 1) * cells.sem()) if len(cells) > 1 else None
            differs = model not in BASELINES and (cells - rival).std() > 0
            found[model][metric] = {
                "value": value,
                "interval": None if half is None else [max(0, value - half), min(1, value + half)],
                "by_fold": cells.tolist(),
                "against": best,
                "p": float(stats.ttest_rel(cells, rival).pvalue) if differs else None,
            }
    return {"pairs": len(pairs) // len(values), "models": found}

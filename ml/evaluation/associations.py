"""Run the association protocols for any models, fold by fold."""

from itertools import islice, product

import numpy as np
import pandas as pd

from cypher.errors import PhosKGError
from ml.association import folds
from ml.association.folds import Fold
from ml.association.known import genes
from ml.association.models import BASELINES, fit_scorer
from ml.association.predictor import Scorer, score_pairs
from ml.encoders import TextEncoder
from ml.evaluation import measures
from ml.evaluation.protocols import PROTOCOLS, Inputs, Trial
from ml.evaluation.summary import Result, summarise
from ml.settings import TrainingSettings
from ml.workers import spread


def evaluate(
    name: str, models: list[str], inputs: Inputs, settings: TrainingSettings, encode: TextEncoder, count: int
) -> Result:
    """`count` limits the folds. The trivial baselines always take part."""
    trial, models = PROTOCOLS[name].prepare(inputs), list(dict.fromkeys([*models, *BASELINES]))
    # A list in place of the generator, which could not be sent to a worker.
    trial.folds = chosen = list(islice((each for each in trial.folds if len(each.test)), count))

    def fit_and_judge(job: tuple[int, str]) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        fold, model = chosen[job[0] - 1], job[1]
        return judge(fit_scorer(model, fold.train, settings, encode), fold, trial, model in BASELINES)

    tables, jobs = [], list(product(range(1, len(chosen) + 1), models))
    reliability: dict[str, pd.DataFrame] = {}
    for (table, bins), (number, model) in zip(spread(fit_and_judge, jobs, f"{name}: models and folds"), jobs):
        tables.append(table.assign(model=model, fold=number))
        if bins is not None and model not in BASELINES and name == "papers":
            reliability[model] = reliability.get(model, 0) + bins
    if not tables:
        raise PhosKGError(
            f"The {name} protocol has no pairs to hold out. For `papers` and `time`, pairs need PubMed ids."
        )
    pairs = pd.concat(tables, ignore_index=True)
    diseases = int(trial.graph.pairs.target.nunique())
    metrics = measures.label_metrics if "label" in pairs else measures.ranking_metrics
    subsets = {} if "label" in pairs else {column: pairs[column] for column in pairs.select_dtypes(bool)}
    if name == "papers":
        subsets["folds 6 to 10, which chose no default"] = pairs.fold > 5
    return {
        "about": PROTOCOLS[name].about,
        "size": f"{len(pairs) // len(models):,} pairs, {diseases} diseases, folds: {len(chosen)}",
        "folds": int(pairs.fold.max()),
        "diseases": diseases,
        **summarise(pairs, metrics, BASELINES),
        "subsets": {
            title: summarise(pairs[inside], metrics, BASELINES) for title, inside in subsets.items() if inside.any()
        },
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

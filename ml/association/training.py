"""A run's association model: measured on held-out pairs, then fitted on all, and what it says of the diseases."""

import numpy as np
import pandas as pd

from ml.association import folds
from ml.association.disease_map import disease_map
from ml.association.known import merged
from ml.association.models import BASELINES, fit_predictor, require_enough
from ml.association.predictor import Predictor
from ml.encoders import TextEncoder
from ml.evaluation.measures import rank_pairs, ranking_metrics
from ml.graph import Graph
from ml.settings import TrainingSettings

MAP_SITES = 500


def measure(graph: Graph, settings: TrainingSettings, encode: TextEncoder) -> dict:
    """On a fifth of the papers, or of the genes where too few pairs cite one."""
    require_enough(graph)
    graph = merged(graph)
    unit, split = ("papers", folds.by_paper) if folds.has_papers(graph) else ("genes", folds.by_gene)
    fold = [each for each in split(graph, 0, 5) if len(each.test)][-1]
    ranks, reliability = rank_pairs(fit_predictor(settings.model, fold.train, settings, encode), fold, graph)
    reliability["expected"] *= (1 / 4) / (1 / 9)  # Scores are for one part in ten; this is one in five.
    trivial = pd.DataFrame([ranking_metrics(rank_pairs(fit(fold.train), fold, graph)[0]) for fit in BASELINES.values()])
    return {
        "held_out": f"{len(ranks):,} pairs, from a fifth of the {unit}",
        "baseline_is": "for each metric, the best of disease count, copying the protein's diseases and a random walk",
        "model": ranking_metrics(ranks),
        "baseline": trivial.max().to_dict(),
        "reliability": reliability.reset_index().to_dict("records"),
    }


def overview(predictor: Predictor, predictions: pd.DataFrame) -> dict:
    """Which diseases come first over all sites, and a map of the diseases by the sites predicted for them."""
    graph = predictor.graph
    first = predictions.disease[(predictions.rank_for_site == 1) & ~predictions.generic & ~predictions.restates]
    diseases = np.unique(graph.pairs.target)
    scores = predictor(graph.pairs.source.value_counts().index.to_numpy()[:MAP_SITES], diseases)
    scores = scores - scores.mean(axis=0)
    return {
        "first_diseases": first.map(graph.diseases.set_index("id").name).value_counts().to_dict(),
        "map": disease_map(graph, diseases, (scores - scores.mean(axis=1, keepdims=True)).T),
    }

"""A run's association model: measured on held-out pairs, then fitted on all, and what it says of the diseases."""

from pathlib import Path

import numpy as np
import pandas as pd

from ml.association import folds
from ml.association.disease_map import disease_map
from ml.association.known import known_matrix, merged
from ml.association.models import BASELINES, fit_predictor, require_enough
from ml.association.predictor import Predictor
from ml.encoders import TextEncoder
from ml.evaluation.measures import rank_pairs, ranking_metrics
from ml.graph import Graph
from ml.settings import TrainingSettings

MAP_SITES = 500


def measure(
    graph: Graph, settings: TrainingSettings, encode: TextEncoder, checkpoint: Path
) -> tuple[dict, pd.DataFrame]:
    """On a fifth of the papers, or of the genes where too few pairs cite one; with the scores, to compare runs by."""
    require_enough(graph)
    graph = merged(graph)
    unit, split = ("papers", folds.by_paper) if folds.has_papers(graph) else ("genes", folds.by_gene)
    fold = [each for each in split(graph, 0, 5) if len(each.test)][-1]
    predictor = fit_predictor(settings.model, fold.train, settings, encode, checkpoint)
    ranks, reliability = rank_pairs(predictor, fold, graph)
    reliability["expected"] *= (1 / 4) / (1 / 9)  # Scores are for one part in ten; this is one in five.
    trivial = pd.DataFrame([ranking_metrics(rank_pairs(fit(fold.train), fold, graph)[0]) for fit in BASELINES.values()])
    return {
        "held_out": f"{len(ranks):,} pairs, from a fifth of the {unit}",
        "baseline_is": "for each metric, the best of disease count, copying the protein's diseases and a random walk",
        "model": ranking_metrics(ranks),
        "baseline": trivial.max().to_dict(),
        "reliability": reliability.reset_index().to_dict("records"),
    }, _held_out_scores(predictor, fold, graph)


def _held_out_scores(predictor: Predictor, fold: folds.Fold, graph: Graph) -> pd.DataFrame:
    sites, diseases = np.unique(fold.test.source), np.unique(graph.pairs.target)
    tested, known = known_matrix(graph.with_edges(ASSOCIATED_WITH=fold.test)), known_matrix(graph)
    return pd.DataFrame(
        {
            "site": graph.sites.id.array.take(sites.repeat(len(diseases))),
            "disease": graph.diseases.id.array.take(np.tile(diseases, len(sites))),
            "score": predictor(sites, diseases).ravel(),
            "tested": tested[sites][:, diseases].toarray().ravel() > 0,
            "known": known[sites][:, diseases].toarray().ravel() > 0,
        }
    )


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

"""How well a fold's held-out pairs are ranked or classified."""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from ml.association.folds import Fold
from ml.association.known import annotation_counts, genes, known_matrix, sites_with_evidence
from ml.association.mesh import broader_terms, generic_terms
from ml.association.predictor import Scorer
from ml.graph import Graph

SCORE_BINS = np.array([0, 1e-5, 1e-4, 1e-3, 1e-2, 1])


def filtered_ranks(own: np.ndarray, rivals: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """The rank of each of `own` among the `counted` of its row of `rivals`, or their only row. Ties take the mean."""
    return 1 + ((rivals > own[:, None]) & counted).sum(axis=1) + ((rivals == own[:, None]) & counted).sum(axis=1) / 2


def rank_pairs(scorer: Scorer, fold: Fold, whole: Graph) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each held-out pair's two ranks, and how the scores of all ranked pairs compare with what was reported.

    A pair is ranked among the labelled diseases, and among the sites that a run would publish for; a site that is
    not one of those is never found. Other known pairs are no rivals.
    """
    listed, diseases = sites_with_evidence(fold.train), np.unique(whole.pairs.target)
    sites = np.union1d(listed, fold.test.source)
    scores, unknown = scorer(sites, diseases), (known_matrix(whole) + fold.known)[sites][:, diseases].toarray() == 0
    rows, columns = sites.searchsorted(fold.test.source), diseases.searchsorted(fold.test.target)
    own, is_listed = scores[rows, columns], np.isin(sites, listed)
    for_disease = np.empty(len(own))
    for column in np.unique(columns):  # A row of all sites for each pair at once would not fit a large graph.
        pairs = columns == column
        for_disease[pairs] = filtered_ranks(own[pairs], scores[:, column].copy(), unknown[:, column] & is_listed)
    ranks = {
        "for_site": filtered_ranks(own, scores[rows], unknown[rows]),
        "for_disease": np.where(is_listed[rows], for_disease, np.inf),
    }
    # A disease that only held-out pairs name is here because it was reported, so it says nothing of calibration.
    judged = is_listed[:, None] & np.isin(diseases, fold.train.pairs.target)
    new = expit(own[judged[rows, columns]].astype(float))
    chances = np.append(expit(scores[unknown & judged].astype(float)), new)
    bins = {"pairs": (chances, None), "expected": (chances, chances), "reported": (new, None)}
    reliability = {name: np.histogram(x, SCORE_BINS, weights=weights)[0] for name, (x, weights) in bins.items()}
    return pd.DataFrame(ranks), pd.DataFrame(reliability, index=pd.Index(SCORE_BINS[:-1], name="from"))


def ranking_metrics(pairs: pd.DataFrame) -> dict[str, float]:
    return {
        "MRR": float((1 / pairs.for_site).mean()),
        "Hits@10": float((pairs.for_site <= 10).mean()),
        "Sites@50": float((pairs.for_disease <= 50).mean()),
    }


def label_metrics(pairs: pd.DataFrame) -> dict[str, float]:
    """`called` is the model's yes or no."""
    return {
        "AUC": float(roc_auc_score(pairs.label, pairs.score)),
        "AUPR": float(average_precision_score(pairs.label, pairs.score)),
        "F1": float(f1_score(pairs.label, pairs.called, zero_division=0)),
    }


def subsets(fold: Fold) -> dict[str, np.ndarray]:
    """Which of the held-out pairs belong to each part of the breakdown."""
    graph, sites, diseases = fold.train, fold.test.source.to_numpy(), fold.test.target.to_numpy()
    annotated, gene, broader = annotation_counts(graph)[sites].sum(axis=1) > 0, genes(graph.sites), broader_terms(graph)
    on_disease_gene = np.isin(gene[sites], gene[graph.pairs.source])
    restated = (known_matrix(graph) @ (broader + broader.T))[sites, diseases] > 0
    generic = generic_terms(graph)[diseases]
    return {
        "site has a kinase, function or process": annotated,
        "only its gene has a curated disease": ~annotated & on_disease_gene,
        "nothing is known of the site": ~annotated & ~on_disease_gene,
        "without restatements": ~restated,
        "without generic terms": ~generic,
        "without either": ~restated & ~generic,
    }

"""How well held-out pairs are ranked."""

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score


def filtered_ranks(scores: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """Each held-out pair's rank in its row, with the row's other held-out pairs removed and ties at their mean rank."""
    ranks = []
    for row, column in zip(*held_out.nonzero()):
        rivals, own = scores[row, ~held_out[row]], scores[row, column]
        ranks.append(1 + (rivals > own).sum() + (rivals == own).sum() / 2)
    return np.array(ranks)


def ranking_metrics(scores: np.ndarray, held_out: np.ndarray) -> dict[str, float]:
    """Both are [sites, diseases], over all sites of the held-out genes."""
    for_site, for_disease = filtered_ranks(scores, held_out), filtered_ranks(scores.T, held_out.T)
    labelled = held_out.any(axis=1)
    truth, guess = held_out[labelled].ravel(), scores[labelled].ravel()
    return {
        "MRR of a site's diseases": float(np.mean(1 / for_site)),
        "Hits@10 of a site's diseases": float(np.mean(for_site <= 10)),
        "Hits@50 of a disease's sites": float(np.mean(for_disease <= 50)),
        "AUC": float(roc_auc_score(truth, guess)),
        "AP": float(average_precision_score(truth, guess)),
    }

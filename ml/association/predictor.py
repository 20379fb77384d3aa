"""A fitted association model: its raw scores, turned into chances."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ml.association.known import annotation_counts, known_matrix, twins
from ml.graph import Graph

Scorer = Callable[[np.ndarray, np.ndarray], np.ndarray]  # Rows of sites and of diseases to [sites, diseases].


def score_pairs(scorer: Scorer, sites: np.ndarray, diseases: np.ndarray) -> np.ndarray:
    (sites, rows), (diseases, columns) = (np.unique(ends, return_inverse=True) for ends in (sites, diseases))
    return scorer(sites, diseases)[rows, columns]


class Fame:
    """How much has been written of each site and each disease."""

    def __init__(self, graph: Graph) -> None:
        known = known_matrix(graph)
        self.sites = np.log1p(np.column_stack([annotation_counts(graph).sum(axis=1), known.sum(axis=1)]))
        self.diseases = np.log1p(np.column_stack([known.sum(axis=0), graph.matrix("IMPLICATED_IN").sum(axis=0)]))


@dataclass
class Predictor:
    graph: Graph  # Merged.
    scorer: Scorer
    # Weights of the raw score, `Fame`'s four columns and a constant: for the score, and for fame alone.
    calibration: np.ndarray

    @cached_property
    def fame(self) -> Fame:
        return Fame(self.graph)

    @cached_property
    def twin(self) -> np.ndarray:
        return twins(self.graph)

    def __call__(self, sites: np.ndarray, diseases: np.ndarray) -> np.ndarray:
        sites = self.twin[sites]
        return self.log_odds(self.scorer(sites, diseases), sites[:, None], diseases)

    def log_odds(self, raw: np.ndarray | None, sites: np.ndarray, diseases: np.ndarray) -> np.ndarray:
        """Of fame alone if `raw` is None."""
        weights = self.calibration[int(raw is None)]
        fame = self.fame.sites[sites] @ weights[1:3] + (self.fame.diseases[diseases] @ weights[3:5] + weights[5])
        return (fame if raw is None else fame + weights[0] * raw).astype(np.float32)

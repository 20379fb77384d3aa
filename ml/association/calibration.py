"""From raw scores to the log odds that a held-out tenth of the literature reports a pair."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from ml.association.folds import Fold
from ml.association.known import annotation_counts, known_matrix, may_be_human, sites_with_evidence
from ml.association.predictor import Fame
from ml.graph import Graph

SITES, DISEASES = 400, 100
UNCALIBRATED = np.array([[1.0, 0, 0, 0, 0, 0], [0] * 6])  # For a benchmark with negatives of its own.


@dataclass
class Proposal:
    """How unreported pairs are drawn: mostly among the likely ones, since those decide the top of a list."""

    sites: np.ndarray
    diseases: np.ndarray

    @classmethod
    def of(cls, graph: Graph) -> "Proposal":
        known = known_matrix(graph)
        sites = 0.1 + annotation_counts(graph).sum(axis=1) + 5 * known.sum(axis=1)
        sites[sites_with_evidence(graph)] += 1
        sites *= may_be_human(graph) | (known.sum(axis=1) > 0)
        diseases = known.sum(axis=0).astype(float) ** 0.6
        diseases += 0.1 * diseases.sum() / len(diseases)
        return cls(sites / sites.sum(), diseases / diseases.sum())


@dataclass
class Sample:
    """A fold's held-out pairs and a sample of the others, with the number of pairs that each stands for."""

    sites: np.ndarray
    diseases: np.ndarray
    reported: np.ndarray
    weights: np.ndarray
    fame: np.ndarray

    @classmethod
    def of(cls, fold: Fold, proposal: Proposal, rng: np.random.Generator) -> "Sample":
        rows, columns = (
            rng.choice(len(proposal.sites), SITES, p=proposal.sites),
            rng.choice(len(proposal.diseases), DISEASES, p=proposal.diseases),
        )
        sites, diseases = np.repeat(rows, DISEASES), np.tile(columns, SITES)
        other = fold.known[sites, diseases] == 0
        sites, diseases = np.append(fold.test.source, sites[other]), np.append(fold.test.target, diseases[other])
        reported, fame = np.arange(len(sites)) < len(fold.test), Fame(fold.train)
        weights = np.ones(len(sites))
        weights[~reported] /= (
            SITES * DISEASES * proposal.sites[sites[~reported]] * proposal.diseases[diseases[~reported]]
        )
        return cls(sites, diseases, reported, weights, np.hstack([fame.sites[sites], fame.diseases[diseases]]))


def calibrate(scored: Iterable[tuple[Sample, np.ndarray]]) -> np.ndarray:
    """`Predictor.calibration`, from samples with the raw scores of a model that never saw their held-out pairs."""
    parts = [(raw, sample.fame, sample.reported, sample.weights) for sample, raw in scored]
    raw, fame, reported, weights = map(np.concatenate, zip(*parts))
    regression = LogisticRegression(solver="newton-cholesky", tol=1e-12)
    fits = (regression.fit(np.column_stack([x, fame]), reported, weights) for x in (raw, raw * 0))
    return np.array([[*fit.coef_[0], fit.intercept_[0]] for fit in fits])

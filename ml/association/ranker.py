"""The ranker at work: a small network over `Evidence`, in NumPy alone, so that any pair can be scored on demand."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from ml.association.evidence import (
    DISEASES_PER_BLOCK,
    FEATURES,
    LIKENESSES,
    LINKS,
    PATHS,
    Backdrop,
    Evidence,
    Towards,
    in_blocks,
)
from ml.association.known import merged
from ml.association.predictor import Predictor
from ml.graph import Graph

PAIRS_PER_GRID = 8192  # Fits the processor's cache.
Weights = dict[str, np.ndarray]


def inputs(features: np.ndarray, weights: Weights) -> np.ndarray:
    return np.log1p(features * weights["scale"])


def forward(z: Any, weights: dict[str, Any]) -> Any:
    """For arrays and, in training, tensors."""
    hidden = (z @ weights["hidden"] + weights["bias"]).clip(0)
    return z @ weights["direct"] + hidden @ weights["out"] + weights["constant"]


@dataclass
class Ranker:
    evidence: list[Evidence]  # Of the known pairs and, in a benchmark, of its negatives.
    weights: Weights

    def __call__(self, sites: np.ndarray, diseases: np.ndarray) -> np.ndarray:
        raw = np.empty((len(sites), len(diseases)), np.float32)
        for left in range(0, len(diseases), DISEASES_PER_BLOCK):
            columns = slice(left, left + DISEASES_PER_BLOCK)
            towards = [Towards(each, diseases[columns]) for each in self.evidence]
            step = PAIRS_PER_GRID // len(diseases[columns])
            for rows in (slice(top, top + step) for top in range(0, len(sites), step)):
                features = np.concatenate([each.grid(sites[rows]) for each in towards], axis=2)
                raw[rows, columns] = self.raw(features.reshape(-1, features.shape[2])).reshape(features.shape[:2])
        return raw

    def raw(self, features: np.ndarray) -> np.ndarray:
        return forward(inputs(features, self.weights), self.weights)

    def slopes(self, features: np.ndarray) -> np.ndarray:
        """[pairs, PATHS]: of the raw score, along each path count's logarithm."""
        weights = self.weights
        active = inputs(features, weights) @ weights["hidden"] + weights["bias"] > 0
        return (weights["direct"] + (active * weights["out"]) @ weights["hidden"].T)[:, :PATHS]

    def shortlisted(self, sites: np.ndarray, diseases: np.ndarray, count: int) -> Iterator[tuple[np.ndarray, ...]]:
        """Blocks of sites, diseases and raw scores: each disease's `count` likeliest sites, and its CTD genes'."""
        [evidence], count = self.evidence, min(count, len(sites))
        # The rough score: a site's own score without any path, plus all of its paths under one logarithm.
        blank = np.zeros((len(sites), FEATURES), np.float32)
        blank[:, PATHS : PATHS + evidence.site_traits.shape[1]] = evidence.site_traits[sites]
        alone, to_hubs = self.raw(blank), evidence.to_hubs[sites]
        worth = (self.slopes(blank).mean(axis=0).clip(0) * self.weights["scale"][:PATHS]).reshape(len(LINKS), -1)
        for start in range(0, len(diseases), DISEASES_PER_BLOCK):
            towards = Towards(evidence, diseases[start : start + DISEASES_PER_BLOCK])
            chosen = evidence.ctd[:, towards.diseases][evidence.backdrop.gene_of[sites]].T.toarray() > 0
            if count:
                at_hubs = towards.at_hubs.reshape(-1, len(towards.diseases), len(LIKENESSES))
                paths = to_hubs @ (at_hubs @ worth[evidence.hub_link, :, None])[..., 0]
                rough = np.ascontiguousarray(np.log1p(paths).T + alone)
                np.put_along_axis(chosen, np.argpartition(rough, -count, axis=1)[:, -count:], True, axis=1)
            columns, rows = chosen.nonzero()
            yield sites[rows], towards.diseases[columns], self.raw(towards.pairs(sites[rows], columns))


def load_ranker(graph: Graph, path: Path) -> Predictor:
    graph, weights = merged(graph), load_file(path)
    calibration = weights.pop("calibration")
    return Predictor(graph, Ranker([Evidence(graph, Backdrop(graph))], weights), calibration)


def pair_features(evidence: list[Evidence], sites: np.ndarray, diseases: np.ndarray) -> np.ndarray:
    sides = []
    for each in evidence:
        blocks = [(at, towards.pairs(sites[at], columns)) for towards, at, columns in in_blocks(each, diseases)]
        at, features = map(np.concatenate, zip(*blocks))
        sides.append(features[at.argsort()])
    return np.hstack(sides)

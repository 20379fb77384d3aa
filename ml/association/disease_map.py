"""Diseases on a plane, near those that a model treats alike."""

import numpy as np
from sklearn.manifold import TSNE

from ml.graph import Graph

_BRANCHES = {"C04": "cancer", "C10": "nervous system", "C14": "cardiovascular", "C18": "metabolic", "C20": "immune"}


def disease_map(graph: Graph, diseases: np.ndarray, vectors: np.ndarray) -> list[dict]:
    """By t-SNE of `vectors`, one for each of `diseases`."""
    tsne = TSNE(perplexity=min(20, len(diseases) / 3), metric="cosine", init="random", max_iter=500, random_state=0)
    return [
        {"disease": row.id, "name": row.name, "branch": _branch(row.tree_numbers), "x": round(x, 2), "y": round(y, 2)}
        for row, (x, y) in zip(graph.diseases.iloc[diseases].itertuples(), tsne.fit_transform(vectors).tolist())
    ]


def _branch(numbers: list[str]) -> str:
    return next((name for code, name in _BRANCHES.items() if any(each.startswith(code) for each in numbers)), "other")

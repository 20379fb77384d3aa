"""Small helpers for sparse matrices."""

from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

Matrix: TypeAlias = sparse.csr_array


def as_matrix(edges: pd.DataFrame, shape: tuple[int, int], weight: str | None = None) -> Matrix:
    """1 for each `source` and `target`, or its `weight`."""
    values = edges[weight].to_numpy(np.float32) if weight else np.ones(len(edges), np.float32)
    matrix = Matrix((values, (edges.source.to_numpy(np.int32), edges.target.to_numpy(np.int32))), shape)
    return matrix if weight else matrix.sign()


def one_hot(columns: np.ndarray, width: int | None = None) -> Matrix:
    """A row for each of `columns`; empty for -1."""
    shape = len(columns), columns.max(initial=0) + 1 if width is None else width
    return as_matrix(pd.DataFrame({"source": np.arange(len(columns)), "target": columns})[columns >= 0], shape)


def memberships(lists: pd.Series) -> Matrix:
    """[rows, distinct values] of a column of lists."""
    values = lists.reset_index(drop=True).explode().dropna()
    codes, distinct = pd.factorize(values)
    return as_matrix(pd.DataFrame({"source": values.index, "target": codes}), (len(lists), max(1, len(distinct))))


def scale_rows(matrix: Matrix, factors: np.ndarray) -> Matrix:
    return Matrix(sparse.diags_array(factors.astype(np.float32)) @ matrix)


def unit_rows(matrix: Matrix) -> Matrix:
    return scale_rows(matrix, 1 / np.sqrt(matrix.power(2).sum(axis=1)).clip(1e-9))


def rare_first(matrix: Matrix) -> Matrix:
    """Unit rows in which a column weighs less the more rows have it (TF-IDF)."""
    return unit_rows(scale_rows(matrix.T, np.log1p(matrix.shape[0] / (1 + matrix.sum(axis=0)))).T)


def nearest(similarity: np.ndarray, count: int) -> Matrix:
    """Each row's `count` largest values above zero, and any that tie with the last."""
    count = min(count, similarity.shape[1])
    cut = np.sort(similarity, axis=1)[:, [-count]] if count else 0
    kept = np.unravel_index(np.flatnonzero(similarity >= np.maximum(cut, 1e-30)), similarity.shape)
    return Matrix((similarity[kept], tuple(index.astype(np.int32) for index in kept)), similarity.shape)


def largest(groups: np.ndarray, values: np.ndarray, count: int = 1) -> np.ndarray:
    """The indexes of each group's `count` largest values, by group and then from the largest down."""
    order = np.lexsort((-values, groups))
    return order[places_in_groups(groups[order]) < count]


def places_in_groups(sorted_groups: np.ndarray) -> np.ndarray:
    at = np.arange(len(sorted_groups))
    return at - np.maximum.accumulate(np.where(np.diff(sorted_groups, prepend=-1) != 0, at, 0))

"""Which sites, and which diseases, resemble each other."""

import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyopal
from rapidfuzz import process
from rapidfuzz.distance import LCSseq
from scipy import sparse

from cypher.progress import track
from cypher.schema import WINDOW_PAD

MIN_IDENTITY = 0.5
NEAREST_SITES = 20
KMER = 5
SHARED_KMERS = 2  # Nine in ten pairs that share any share just one, by chance.
# A k-mer pairs a window with this many others at most, so repeats cannot make the work quadratic.
PAIRED_PER_KMER = 40
BLOCK = 5000

MIN_DISEASE_SIMILARITY = 0.2
ANCESTOR_DECAY = 0.5

_ALIGNER = pyopal.Aligner("BLOSUM62", gap_open=12, gap_extend=1)


def identities(query: str, targets: Sequence[str]) -> list[float]:
    """Identical columns over all columns of the global alignment, under BLAST's default scores."""
    results = _ALIGNER.align(query, pyopal.Database(targets), mode="full", algorithm="nw")
    return [result.alignment.count("M") / len(result.alignment) for result in results]


def similar_sites(windows: Sequence[str]) -> pd.DataFrame:
    """`source`, `target` (indexes into `windows`) and `similarity`: each window's nearest others."""
    texts = np.array([re.sub("[JOU]", "X", window.strip(WINDOW_PAD)) for window in windows], dtype=object)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        blocks = list(_plausible_pairs(texts))
        found = list(track(pool.map(lambda pairs: _align(texts, pairs), blocks), "similar sites", len(blocks)))
    one_way = pd.concat([_pairs([], [], []), *found])
    both = pd.concat([one_way, _pairs(one_way.target, one_way.source, one_way.similarity)])
    both = both.sort_values(["source", "similarity", "target"], ascending=[True, False, True])
    return both.groupby("source").head(NEAREST_SITES).reset_index(drop=True)


def _plausible_pairs(texts: np.ndarray) -> Iterator[np.ndarray]:
    """Blocks of pairs [2, n] that share k-mers and could reach the identity."""
    if len(texts) < 2:
        return
    lengths = np.array([len(text) for text in texts])
    # Alphabetical order from the site on puts like windows side by side in every k-mer's list.
    buckets = _kmer_buckets(texts, np.argsort([text[len(text) // 2 :] for text in texts], kind="stable"))
    members = buckets.T.tocsr()
    for start in track(range(0, len(texts), BLOCK), "shared k-mers"):
        shared = (buckets[start : start + BLOCK] @ members).tocoo()
        pairs = np.stack([shared.row + start, shared.col])
        pairs = pairs[:, (pairs[0] < pairs[1]) & (shared.data >= SHARED_KMERS)]
        # No alignment has more identical columns than the longest common subsequence.
        bound = process.cpdist(texts[pairs[0]], texts[pairs[1]], scorer=LCSseq.similarity, workers=-1)
        yield pairs[:, bound >= MIN_IDENTITY * lengths[pairs].max(axis=0)]


def _kmer_buckets(texts: np.ndarray, order: np.ndarray) -> sparse.csr_array:
    """[windows, buckets]: the windows with one k-mer, cut into buckets of bounded size."""
    width = max(KMER, *map(len, texts))
    letters = np.array(texts[order], dtype=f"S{width}").view(np.uint8).reshape(len(texts), width) & 31
    codes = np.zeros((len(texts), width - KMER + 1), dtype=np.int32)
    for offset in range(KMER):
        codes = codes * 32 + letters[:, offset : offset + codes.shape[1]]
    whole = letters[:, KMER - 1 :] > 0
    by_kmer = sparse.csr_array(
        (np.ones(whole.sum(), dtype=np.uint8), (codes[whole], np.nonzero(whole)[0].astype(np.int32)))
    )
    starts, sizes = by_kmer.indptr[:-1], np.diff(by_kmer.indptr)
    first = (np.arange(by_kmer.nnz) - np.repeat(starts[sizes > 0], sizes[sizes > 0])) % PAIRED_PER_KMER == 0
    bounds = np.append(np.flatnonzero(first), by_kmer.nnz)
    return sparse.csc_array((by_kmer.data, order[by_kmer.indices], bounds), (len(texts), len(bounds) - 1)).tocsr()


def _align(texts: np.ndarray, pairs: np.ndarray) -> pd.DataFrame:
    sources, starts = np.unique(pairs[0], return_index=True)
    groups = zip(sources, np.split(pairs[1], starts[1:]))
    scores = [score for source, targets in groups for score in identities(texts[source], list(texts[targets]))]
    found = _pairs(pairs[0], pairs[1], scores)
    return found[found.similarity >= MIN_IDENTITY]


def lineage(number: str) -> list[str]:
    """A MeSH tree number, then those above it."""
    return [number, *(number[: mark.start()] for mark in reversed(list(re.finditer("[./]", number))))]


def similar_diseases(tree_numbers: Sequence[Sequence[str]], vocabulary: dict[str, str]) -> pd.DataFrame:
    """Wang's semantic similarity, each pair once. `vocabulary` gives the term at each tree number."""
    columns: dict[str, int] = {}
    weights: dict[tuple[int, int], float] = {}
    for row, numbers in enumerate(tree_numbers):
        for number in numbers:
            for distance, above in enumerate(lineage(number)):
                key = row, columns.setdefault(vocabulary.get(above, above), len(columns))
                weights[key] = max(weights.get(key, 0), ANCESTOR_DECAY**distance)
    if not weights:
        return _pairs([], [], [])
    ancestors = sparse.csr_array((list(weights.values()), tuple(zip(*weights))), (len(tree_numbers), len(columns)))
    one_sided = ancestors @ ancestors.sign().T
    shared, total = (one_sided + one_sided.T).tocoo(), ancestors.sum(axis=1)
    found = _pairs(shared.row, shared.col, shared.data / (total[shared.row] + total[shared.col]))
    return found[(found.similarity >= MIN_DISEASE_SIMILARITY) & (found.source < found.target)]


def _pairs(source: Sequence[int], target: Sequence[int], similarity: Sequence[float]) -> pd.DataFrame:
    columns = {"source": np.array(source, int), "target": np.array(target, int), "similarity": np.round(similarity, 4)}
    return pd.DataFrame(columns)

"""Ways to hold associations out. A fold's graph has lost everything that its test pairs could give away."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd

from ml.association.known import genes, known_matrix
from ml.graph import Graph
from ml.matrices import Matrix

FOLDS = 10
MIN_PAPERS = 100


@dataclass
class Fold:
    train: Graph
    test: pd.DataFrame

    @cached_property
    def known(self) -> Matrix:
        """[sites, diseases]: the pairs on either side."""
        return known_matrix(self.train) + known_matrix(self.train.with_edges(ASSOCIATED_WITH=self.test))


def has_papers(graph: Graph) -> bool:
    """Whether enough of the pairs cite a paper to learn from those alone."""
    dated = graph.pairs.pmids[graph.pairs.pmids.map(len) > 0]
    return len(set(chain(*dated))) >= MIN_PAPERS and len(dated) >= len(graph.pairs) / 3 and "label" not in graph.pairs


def first_papers(pairs: pd.DataFrame) -> pd.Series:
    return pairs.pmids.map(lambda papers: min(papers, key=int, default="")).astype(object)


def by_paper(graph: Graph, seed: int = 0, count: int = FOLDS) -> Iterator[Fold]:
    """A pair is held out with its first paper. One that cites none is never tested, and is hidden with any paper that
    it may have come from: those of its site, and the first on its gene and disease.
    """
    pairs = graph.pairs.assign(gene=genes(graph.sites)[graph.pairs.source], paper=first_papers(graph.pairs))
    dated, undated = pairs[pairs.paper != ""], pairs[pairs.paper == ""]
    earliest = dated.sort_values("paper", key=lambda ids: ids.astype(int)).drop_duplicates(["gene", "target"])
    likely_paper = undated[["gene", "target"]].merge(earliest, "left").paper.to_numpy()
    for part in parts(dated.paper, seed, count):
        papers, test, rest = set(chain(*dated.pmids[part])), dated[part], dated[~part]
        rest = rest.assign(pmids=[[each for each in cited if each not in papers] for cited in rest.pmids])
        unrelated = ~undated.source.isin(test.source) & ~pd.Series(likely_paper, undated.index).isin(papers)
        train = pd.concat([rest[rest.pmids.map(len) > 0], undated[unrelated]])[graph.pairs.columns]
        yield Fold(without_papers(graph, papers).with_edges(ASSOCIATED_WITH=train), test[graph.pairs.columns])


def by_gene(graph: Graph, seed: int = 0, count: int = FOLDS) -> Iterator[Fold]:
    names = graph.sites.id.groupby(genes(graph.sites)).transform("first")
    for part in parts(names.to_numpy()[graph.pairs.source], seed, count):
        yield hold_out(graph, part)


def by_site(graph: Graph, seed: int = 0, count: int = FOLDS) -> Iterator[Fold]:
    return _at_random(graph, graph.sites.id.to_numpy()[graph.pairs.source], seed, count)


def by_pair(graph: Graph, seed: int = 0, count: int = FOLDS) -> Iterator[Fold]:
    names = graph.sites.id.to_numpy()[graph.pairs.source] + graph.diseases.id.to_numpy()[graph.pairs.target]
    return _at_random(graph, names, seed, count)


def _at_random(graph: Graph, names: np.ndarray, seed: int, count: int) -> Iterator[Fold]:
    for part in parts(names, seed, count):
        yield Fold(graph.with_edges(ASSOCIATED_WITH=graph.pairs[~part]), graph.pairs[part])


def hold_out(graph: Graph, tested: np.ndarray, hidden: np.ndarray | None = None) -> Fold:
    """Hide the `tested` pairs, or the wider `hidden`, with the regulatory rows that cite their papers."""
    hidden = tested if hidden is None else hidden
    train = without_papers(graph, set(chain(*graph.pairs.pmids[hidden])))
    return Fold(train.with_edges(ASSOCIATED_WITH=graph.pairs[~hidden]), graph.pairs[tested])


def without_papers(graph: Graph, papers: set[str]) -> Graph:
    tables = {name: graph.edges[name] for name in ("HAS_FUNCTION", "REGULATES", "IMPLICATED_IN") if papers}
    return graph.with_edges(
        **{name: table.loc[list(map(papers.isdisjoint, table.pmids))] for name, table in tables.items()}
    )


def parts(names: Iterable[str], seed: int = 0, count: int = FOLDS) -> Iterator[np.ndarray]:
    """By a hash of the name, so that a paper, gene or site stays in its fold from one release to the next."""
    numbers = np.array([zlib.crc32(f"{name} {seed}".encode()) for name in names], np.int64)
    slots = FOLDS if FOLDS % count == 0 else count  # A fifth is two whole tenths.
    return (numbers * 2654435761 // 2**16 % slots * count // slots == fold for fold in range(count))

"""The association protocols: what each holds out, and from which pairs."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cypher.errors import PhosKGError
from ml.association import folds
from ml.association.folds import Fold
from ml.association.known import ANNOTATIONS, known_matrix, may_be_human, merged, positives
from ml.association.mesh import broader_terms, categories
from ml.graph import EDGE_COLUMNS, EDGES, ENDS, Graph

BENCHMARK_FILES = ("balanced", "site_split_test", "protein_split_test", "pair_split_test")


@dataclass
class Inputs:
    graph: Graph
    earlier: Graph | None = None  # The same nodes, with an earlier release's edges.
    benchmark: dict[str, pd.DataFrame] = field(default_factory=dict)  # CDVGL-PDA's tables, by file name.

    def table(self, name: str) -> pd.DataFrame:
        if name not in self.benchmark:
            raise PhosKGError(f"This protocol needs {name}.csv of CDVGL-PDA. Give its folder as --benchmarks DIR.")
        return self.benchmark[name]


@dataclass
class Trial:
    graph: Graph  # With all the pairs that take part.
    folds: Iterable[Fold]
    marks: dict[str, Callable[[pd.DataFrame], pd.Series]] = field(default_factory=dict)  # More subsets of test pairs.


@dataclass(frozen=True)
class Protocol:
    about: str
    prepare: Callable[[Inputs], Trial]


def _human(graph: Graph) -> Graph:
    graph = merged(graph)
    return graph.with_edges(ASSOCIATED_WITH=graph.pairs[may_be_human(graph)[graph.pairs.source]])


def _split(split: Callable[[Graph], Iterator[Fold]]) -> Callable[[Inputs], Trial]:
    return lambda inputs: Trial(graph := _human(inputs.graph), split(graph))


def _papers(inputs: Inputs) -> Trial:
    graph = _human(inputs.graph)
    graph = graph.with_edges(ASSOCIATED_WITH=graph.pairs[graph.pairs.pmids.map(len) > 0])
    return Trial(graph, folds.by_paper(graph))


def _by_disease(graph: Graph) -> Iterator[Fold]:
    broader, diseases = broader_terms(graph), graph.pairs.target
    for part in folds.parts(graph.diseases.id):
        tested = part & np.isin(np.arange(len(part)), diseases)
        related = tested | ((broader + broader.T) @ tested > 0)
        yield folds.hold_out(graph, tested[diseases], related[diseases])


def _time(inputs: Inputs) -> Trial:
    if not inputs.earlier:
        raise PhosKGError("The time protocol needs an earlier release: give its sources folder as --earlier DIR.")
    graph, earlier = _papers(inputs).graph, _human(inputs.earlier)
    added = graph.pairs[known_matrix(earlier)[graph.pairs.source, graph.pairs.target] == 0]
    newest = max((int(paper) for papers in earlier.pairs.pmids for paper in papers), default=0)
    marks = {
        "cites only newer papers": lambda test: folds.first_papers(test).astype(int) > newest,
        "cites an older paper": lambda test: folds.first_papers(test).astype(int) <= newest,
    }
    return Trial(
        graph.with_edges(ASSOCIATED_WITH=pd.concat([earlier.pairs, added])), iter([Fold(earlier, added)]), marks
    )


def with_earlier_facts(graph: Graph, tables: dict[str, pd.DataFrame]) -> Graph:
    """`graph` with the associations, kinases, functions and processes of an earlier release's tables."""
    now = graph.sites.id.groupby(graph.sites.canonical_id).first().drop("", errors="ignore")
    renamed = tables["Psite"].set_index("id").canonical_id.map(now).dropna().to_dict()
    edges = {}
    for name in "ASSOCIATED_WITH", *ANNOTATIONS:
        table, edge = tables[name][ENDS + EDGE_COLUMNS[name]].copy(), EDGES[name]
        for end, label in zip(ENDS, (edge.source, edge.target)):
            table[end] = graph.rows(label, (renamed.get(id, id) for id in table[end]))
        edges[name] = table[(table[ENDS] >= 0).all(axis=1)]
    return graph.with_edges(**edges)


def _balanced(negatives: int | None = 1) -> Callable[[Inputs], Trial]:
    def prepare(inputs: Inputs) -> Trial:
        pairs = inputs.table("balanced")
        if negatives != 1:
            pairs = positives(pairs)
            pool = _negative_pool(inputs.graph, pairs)
            size = min(len(pool), (negatives or len(pool)) * len(pairs))
            pairs = pd.concat([pairs, pool.sample(size, random_state=0)])
        graph = inputs.graph.with_edges(ASSOCIATED_WITH=pairs)
        return Trial(graph, folds.by_pair(graph))

    return prepare


def _negative_pool(graph: Graph, pairs: pd.DataFrame) -> pd.DataFrame:
    """The paper's rule: diseases that share no second-level MeSH category with any of the site's."""
    sites, diseases = np.unique(pairs.source), np.unique(pairs.target)
    member = categories(graph, 2)
    known = known_matrix(graph.with_edges(ASSOCIATED_WITH=pairs))[sites]
    rows, columns = np.nonzero((known @ member @ member.T + known)[:, diseases].toarray() == 0)
    return pd.DataFrame(
        {
            "source": sites[rows],
            "target": diseases[columns],
            "label": 0,
            "direction": "unknown",
            "pmids": [[]] * len(rows),
        }
    )


def _low_similarity(name: str, keys: list[str]) -> Callable[[Inputs], Trial]:
    def prepare(inputs: Inputs) -> Trial:
        pairs, test = inputs.table("balanced"), inputs.table(f"{name}_split_test")
        train = pairs[~pairs.set_index(keys).index.isin(test.set_index(keys).index)]
        graph = inputs.graph.with_edges(ASSOCIATED_WITH=train)
        return Trial(graph, iter([Fold(graph, test)]))

    return prepare


_REBUILT = "CDVGL-PDA's positives and {} of a negative pool rebuilt by its rule, in ten folds"
_LOW = "CDVGL-PDA's {} split. Its training file is lost, so training is on the balanced set less the test's {}"
PROTOCOLS = {
    "papers": Protocol("Whole papers held out, with the regulatory and CTD rows that cite them", _papers),
    "genes": Protocol("Whole genes held out, with the rows that cite their papers", _split(folds.by_gene)),
    "time": Protocol("What was added since an earlier release. CTD and UniProt may be newer, and leak", _time),
    "diseases": Protocol("Diseases held out, with their MeSH ancestors and descendants", _split(_by_disease)),
    "sites": Protocol("Random sites held out. This flatters: their papers stay", _split(folds.by_site)),
    "pairs": Protocol("Random pairs held out. This flatters: their papers stay", _split(folds.by_pair)),
    "balanced": Protocol("CDVGL-PDA's 1:1 set in ten folds; its negatives follow a pattern", _balanced()),
    "1to5": Protocol(_REBUILT.format("five times as many"), _balanced(5)),
    "1toall": Protocol(_REBUILT.format("all"), _balanced(None)),
    "site-split": Protocol(_LOW.format("site", "sites"), _low_similarity("site", ["source"])),
    "protein-split": Protocol(_LOW.format("protein", "sites"), _low_similarity("protein", ["source"])),
    "pair-split": Protocol(_LOW.format("pair", "pairs"), _low_similarity("pair", ENDS)),
}

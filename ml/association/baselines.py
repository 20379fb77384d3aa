"""What a model has to beat."""

import numpy as np
from scipy import sparse

from ml.association.known import annotation_counts, genes, known_matrix
from ml.association.predictor import Scorer
from ml.graph import EDGES, Graph
from ml.matrices import one_hot, scale_rows

RESTART = 0.3
STEPS = 8
_WALKED = ("HAS_SITE", "PHOSPHORYLATES", "HAS_FUNCTION", "REGULATES", "SIMILAR_SITE", "ENCODES", "IMPLICATED_IN")


def disease_count(graph: Graph) -> Scorer:
    """The commonest disease first, and for a disease the most studied site first."""
    known = known_matrix(graph)
    studied = 1 + annotation_counts(graph).sum(axis=1) + known.sum(axis=1)
    # The site only breaks ties between pairs of equally common diseases.
    return lambda sites, diseases: known.sum(axis=0)[diseases] + (studied / (1 + studied.max()))[sites, None]


def copy_protein(graph: Graph) -> Scorer:
    """The diseases of the gene's sites first, then as `disease_count`."""
    on_gene, rest = one_hot(genes(graph.sites)), disease_count(graph)
    counts = on_gene.T @ known_matrix(graph) * (len(graph.pairs) + 1.0)
    return lambda sites, diseases: (on_gene[sites] @ counts[:, diseases]).toarray() + rest(sites, diseases)


def random_walk(graph: Graph) -> Scorer:
    """A walk with restart from the disease, times the disease's degree, which makes it the same from either end."""
    labels = list(graph.nodes)
    blocks: list[list] = [[None] * len(labels) for _ in labels]
    for at, label in enumerate(labels):
        blocks[at][at] = sparse.csr_array((len(graph.nodes[label]),) * 2, dtype=np.float32)
    for name, links in [*((name, graph.matrix(name)) for name in _WALKED), ("ASSOCIATED_WITH", known_matrix(graph))]:
        blocks[labels.index(EDGES[name].source)][labels.index(EDGES[name].target)] = links
    one_way = sparse.block_array(blocks, format="csr")
    adjacency = (one_way + one_way.T).sign()
    step, first_disease = (
        scale_rows(adjacency, 1 / adjacency.sum(axis=1).clip(1)),
        sum(map(len, list(graph.nodes.values())[: labels.index("Disease")])),
    )

    def score(sites: np.ndarray, diseases: np.ndarray) -> np.ndarray:
        reach = np.zeros((step.shape[0], len(diseases)), np.float32)
        for _ in range(STEPS):
            reach = step @ reach
            reach *= 1 - RESTART
            reach[first_disease + diseases, np.arange(len(diseases))] += RESTART
        return reach[sites] * adjacency.sum(axis=1)[sites, None]

    return score

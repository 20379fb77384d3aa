"""Which diseases are broader than which, and which are too broad to be worth a prediction."""

import re

import numpy as np
from scipy import sparse

from ml.association.known import known_matrix
from ml.graph import Graph
from ml.matrices import memberships

GENERIC_DESCENDANTS = 100
# Tumour types that name no organ: Carcinoma, Adenocarcinoma, Carcinoma Squamous Cell.
GENERIC_TERMS = ("MESH:D002277", "MESH:D000230", "MESH:D002294")
# Signs and processes (Inflammation, Neoplasm Metastasis), animal diseases and experimental tumours.
_NO_DISEASE = re.compile(r"(C23\.(550|888)|C22|C04\.(697|619))[^/]*$")


def broader_terms(graph: Graph) -> sparse.csr_array:
    """[diseases, diseases]: the column is an ancestor of the row."""
    return graph.matrix("NARROWER_THAN")


def categories(graph: Graph, depth: int) -> sparse.csr_array:
    """[diseases, categories] at that depth of the hierarchy."""
    places = graph.diseases.tree_numbers
    return memberships(places.map(lambda numbers: [tuple(re.split("[./]", number)[:depth]) for number in numbers]))


def generic_terms(graph: Graph) -> np.ndarray:
    no_disease = [len(each) > 0 and all(map(_NO_DISEASE.match, each)) for each in graph.diseases.tree_numbers]
    wide = broader_terms(graph).sum(axis=0) >= GENERIC_DESCENDANTS
    return wide | np.array(no_disease) | graph.diseases.id.isin(GENERIC_TERMS).to_numpy()


def restatements(graph: Graph) -> sparse.csr_array:
    """[sites, diseases]: pairs that only repeat a curated one at a broader term."""
    return (known_matrix(graph) @ broader_terms(graph)).sign()

"""The ranker's inputs: weighted counts of the paths from a site to a disease.

    site --link--> hub --> anchor --fact--> a disease --likeness--> the disease in question

A fact is a curated association, whose anchor is a site, or one of CTD's, whose anchor is a gene. There is one count
for each kind of link and each kind of likeness.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from ml.association.folds import first_papers
from ml.association.known import annotation_counts, positives, symbols
from ml.association.mesh import broader_terms, categories, generic_terms
from ml.graph import Graph
from ml.matrices import Matrix, as_matrix, memberships, nearest, one_hot, rare_first, scale_rows, unit_rows

LINKS = (
    *("site", "nearby", "gene", "window", "kinase", "function", "process"),
    *("kinase's sites", "substrates", "like gene", "CTD", "kinase's CTD"),
)
LIKENESSES = ("same", "MeSH", "genes", "name", "category", "subcategory")
PATHS = len(LINKS) * len(LIKENESSES)
FEATURES = PATHS + 20  # Then the site's traits and the disease's.
NEARBY_RESIDUES = 20
LIKE_DISEASES = 30
LIKE_GENES = 25
DISEASES_PER_BLOCK = 128
GENES_PER_BLOCK = 200
PAIRS_PER_BLOCK = 20_000
_TELLING_WORD = r"\b(?!(?:diseases?|disorders?|syndrome|type|of|and|with|\d+)\b)\w+"


class Backdrop:
    """The part of a graph that holding associations out leaves as it is."""

    def __init__(self, graph: Graph) -> None:
        proteins, sites, diseases = graph.nodes["Protein"], graph.sites, graph.diseases
        codes, self.symbols = pd.factorize(pd.concat([symbols(proteins), symbols(sites)]), sort=True)
        protein_gene = one_hot(codes[: len(proteins)], len(self.symbols))
        self.gene_of = codes[len(proteins) :]
        self.site_gene = one_hot(self.gene_of, len(self.symbols))
        entries = graph.nodes["Kinase"].id.str.replace("KINASE:|-.*", "", regex=True)
        self.kinase_gene = one_hot(graph.rows("Protein", entries), len(proteins)) @ protein_gene
        self.gene_ids = Matrix((graph.matrix("ENCODES") @ protein_gene).T.sign())
        place = (
            sites.canonical_id.mask(sites.canonical_id == "", sites.id).astype("str").str.replace(".*_", "", regex=True)
        )
        self.position, self.tyrosine = place.str[1:].astype(int).to_numpy(), place.str.startswith("Y").to_numpy()
        self.windows = graph.matrix("SIMILAR_SITE", "similarity")

        self._mesh = graph.matrix("SIMILAR_DISEASE", "similarity").power(3)
        self._genes = rare_first(Matrix(graph.matrix("IMPLICATED_IN").T))
        self._words = rare_first(memberships(diseases.name.str.lower().str.findall(_TELLING_WORD)))
        self._categories = [unit_rows(categories(graph, depth)) for depth in (1, 2)]
        tumour = diseases.tree_numbers.map(lambda numbers: any(number.startswith("C04") for number in numbers))
        self.disease_traits = np.column_stack([generic_terms(graph), broader_terms(graph).sum(axis=0), tumour])

    def likeness(self, diseases: np.ndarray) -> np.ndarray:
        """[all diseases, these diseases, LIKENESSES]"""
        same = one_hot(diseases, self._mesh.shape[0]).toarray()
        genes, words, *in_category = (
            (vectors[diseases] @ vectors.T).toarray() * (1 - same)
            for vectors in (self._genes, self._words, *self._categories)
        )
        alike = [
            same,
            self._mesh[diseases].toarray(),
            *(nearest(each, LIKE_DISEASES).toarray() ** 2 for each in (genes, words)),
        ]
        return np.stack([each.T for each in (*alike, *in_category)], axis=-1)


@dataclass
class Link:
    to_hubs: Matrix  # [sites, hubs]
    to_anchors: Matrix  # [hubs, anchors]; anchors are the sites, then the genes.
    profile: Matrix  # [hubs, diseases]: how strongly each hub's facts point to each disease.


class Evidence:
    def __init__(self, graph: Graph, backdrop: Backdrop) -> None:
        """`graph` is merged, and has only the associations that may serve as evidence."""
        self.graph, self.backdrop = graph, backdrop
        pairs, shape = positives(graph.pairs), (len(graph.sites), len(graph.diseases))
        # A paper that lists fifty sites for a disease is not fifty findings.
        papers = first_papers(pairs)
        share = 1 / pairs.groupby([papers.mask(papers == "", pairs.index.astype(str)), "target"]).source.transform(
            "size"
        )
        self.papers = np.bincount(pairs.target, share, shape[1])
        self.curated = as_matrix(pairs.assign(weight=share**0.5), shape, "weight")
        self.ctd = (backdrop.gene_ids @ graph.matrix("IMPLICATED_IN")).sign()
        self.facts = sparse.vstack([self.curated, self.ctd], format="csr")
        self.kinases = (Matrix(graph.matrix("PHOSPHORYLATES").T) @ backdrop.kinase_gene).sign()

        links = self._links()
        hubs = [np.flatnonzero(np.diff(links[name].profile.indptr)) for name in LINKS]
        self.hub_link, self.hub_node = np.repeat(np.arange(len(LINKS)), list(map(len, hubs))), np.concatenate(hubs)
        self.profile = sparse.vstack([links[name].profile[rows] for name, rows in zip(LINKS, hubs)], format="csr")
        self.to_anchors = sparse.vstack([links[name].to_anchors[rows] for name, rows in zip(LINKS, hubs)], format="csr")
        self.to_hubs = sparse.hstack([links[name].to_hubs[:, rows] for name, rows in zip(LINKS, hubs)], format="csr")
        self.to_hubs.sort_indices()

    def _links(self) -> dict[str, Link]:
        graph, site_gene, curated, kinases = self.graph, self.backdrop.site_gene, self.curated, self.kinases
        sites, genes = site_gene.shape
        each_site, each_gene = (
            one_hot(np.arange(n) + start, sites + genes) for n, start in ((sites, 0), (genes, sites))
        )
        gene_sites, by_gene = site_gene.T @ each_site, Matrix(site_gene.T @ curated)
        gene_profile, ctd_profile = unit_rows(by_gene.sqrt()), unit_rows(self.ctd)

        def shared(members: Matrix) -> Link:
            counts = Matrix(members.T @ unit_rows(curated))
            return Link(unit_rows(members), members.T @ each_site, scale_rows(counts, (2 + counts.sum(axis=1)) ** -0.5))

        kinase = shared(kinases)
        return {
            "site": Link(one_hot(np.arange(sites), sites), each_site, curated),
            "nearby": Link(self._nearby(), each_site, curated),
            "gene": Link(site_gene, gene_sites, by_gene),
            "window": Link(self.backdrop.windows, each_site, curated),
            "kinase": kinase,
            "function": shared(graph.matrix("HAS_FUNCTION")),
            "process": shared(graph.matrix("REGULATES")),
            "kinase's sites": Link(kinase.to_hubs, gene_sites, gene_profile),
            "substrates": Link(site_gene, kinase.to_anchors, unit_rows(kinase.profile)),
            "like gene": Link(
                site_gene @ self._like_genes(np.flatnonzero(by_gene.sum(axis=1))), gene_sites, gene_profile
            ),
            "CTD": Link(site_gene, each_gene, ctd_profile),
            "kinase's CTD": Link(kinase.to_hubs, each_gene, ctd_profile),
        }

    def _nearby(self) -> Matrix:
        site_gene, position = self.backdrop.site_gene, self.backdrop.position
        anchors = np.flatnonzero(self.curated.sum(axis=1))
        site, anchor = (site_gene @ site_gene[anchors].T).nonzero()
        apart = abs(position[site] - position[anchors[anchor]])
        edges = pd.DataFrame({"source": site, "target": anchors[anchor], "weight": np.exp(-apart / NEARBY_RESIDUES)})
        return as_matrix(edges[(apart > 0) & (apart < 10 * NEARBY_RESIDUES)], (len(position),) * 2, "weight")

    def _like_genes(self, anchors: np.ndarray) -> Matrix:
        """[genes, genes]: among `anchors`, the nearest by their CTD diseases."""
        vectors, genes, linked = rare_first(self.ctd), self.ctd.shape[0], np.flatnonzero(self.ctd.sum(axis=1))
        # In blocks, since all pairs of genes may not fit. SciPy would copy a column-major `theirs` for each.
        theirs, blocks = vectors[anchors].T.toarray("C"), []
        for rows in np.array_split(linked, len(linked) // GENES_PER_BLOCK + 1):
            alike = vectors[rows] @ theirs
            alike[np.intersect1d(rows, anchors, return_indices=True)[1:]] = 0
            blocks.append(nearest(alike, LIKE_GENES).power(2))
        return one_hot(linked, genes).T @ sparse.vstack(blocks, format="csr") @ one_hot(anchors, genes)

    @cached_property
    def site_traits(self) -> np.ndarray:
        backdrop, annotations, own = self.backdrop, annotation_counts(self.graph), self.curated.sum(axis=1)
        summed = backdrop.site_gene.T @ np.column_stack([own, annotations.sum(axis=1)])
        of_gene = np.column_stack([summed, self.ctd.sum(axis=1), self.kinases.sum(axis=0)])
        return np.column_stack([annotations, own, backdrop.tyrosine, of_gene[backdrop.gene_of]]).astype(np.float32)

    @cached_property
    def disease_traits(self) -> np.ndarray:
        counts = [self.papers, self.curated.sign().sum(axis=0), self.ctd.sum(axis=0)]
        return np.column_stack([*counts, self.backdrop.disease_traits]).astype(np.float32)


class Towards:
    """The evidence summed at each hub for a few diseases, after which a site's counts cost only its own hubs."""

    def __init__(self, evidence: Evidence, diseases: np.ndarray) -> None:
        self.evidence, self.diseases = evidence, diseases
        self.likeness = evidence.backdrop.likeness(diseases)
        self.at_hubs = evidence.profile @ self.likeness.reshape(len(self.likeness), -1)
        fame_of_likes = np.tensordot(evidence.papers.astype(np.float32), self.likeness[..., 1:], 1)
        self.traits = np.hstack([evidence.disease_traits[diseases], fame_of_likes])

    def grid(self, sites: np.ndarray) -> np.ndarray:
        """[sites, diseases, features]"""
        hubs = self.evidence.to_hubs[sites].tocoo()
        by_link = self._by_link(hubs, hubs.col, self.at_hubs).reshape(len(sites), len(LINKS), len(self.diseases), -1)
        counts = by_link.transpose(0, 2, 1, 3).reshape(len(sites), len(self.diseases), PATHS)
        traits = self.evidence.site_traits[sites, None], self.traits[None]
        return np.concatenate([counts, *(np.broadcast_to(x, (*counts.shape[:2], x.shape[2])) for x in traits)], axis=2)

    def pairs(self, sites: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """[pairs, features]; `columns` index `diseases`."""
        hubs = self.evidence.to_hubs[sites].tocoo()
        cells = hubs.col.astype(np.int64) * len(self.diseases) + columns[hubs.row]
        counts = self._by_link(hubs, cells, self.at_hubs.reshape(-1, len(LIKENESSES))).reshape(len(sites), PATHS)
        return np.hstack([counts, self.evidence.site_traits[sites], self.traits[columns]])

    def _by_link(self, hubs: sparse.coo_array, cells: np.ndarray, values: np.ndarray) -> np.ndarray:
        rows = hubs.shape[0] * len(LINKS)
        sizes = np.bincount(hubs.row * len(LINKS) + self.evidence.hub_link[hubs.col], minlength=rows)
        return Matrix((hubs.data, cells, np.append(0, sizes.cumsum())), (rows, len(values))) @ values


def in_blocks(evidence: Evidence, diseases: np.ndarray) -> Iterator[tuple[Towards, np.ndarray, np.ndarray]]:
    """Pairs, given by their `diseases`, a block of diseases at a time: the block, its pairs' indexes and columns."""
    distinct, columns = np.unique(diseases, return_inverse=True)
    for start in range(0, len(distinct), DISEASES_PER_BLOCK):
        towards = Towards(evidence, distinct[start : start + DISEASES_PER_BLOCK])
        inside = np.flatnonzero((columns >= start) & (columns < start + DISEASES_PER_BLOCK))
        for at in np.array_split(inside, len(inside) // PAIRS_PER_BLOCK + 1):
            yield towards, at, columns[at] - start

"""Paths in words."""

import numpy as np
import pandas as pd

from ml.association.evidence import LIKENESSES, LINKS, Evidence
from ml.graph import ENDS

_BY_LINK = {
    "site": "This site is {fact}",
    "nearby": "{anchor}, nearby on the same protein, is {fact}",
    "gene": "{anchor}, on the same protein, is {fact}",
    "window": "The sequence around this site resembles that around {anchor}, which is {fact}",
    "kinase": "{hub} phosphorylates this site{how} and also {anchor}, which is {fact}",
    "function": "This site shares the function '{hub}'{how} with {anchor}, which is {fact}",
    "process": "This site shares the process '{hub}'{how} with {anchor}, which is {fact}",
    "kinase's sites": "{hub} phosphorylates this site{how}, and the kinase's own site {anchor} is {fact}",
    "substrates": "This protein phosphorylates {anchor}, which is {fact}",
    "like gene": "CTD links this gene and {hub} to similar diseases, and {anchor} is {fact}",
    "CTD": "CTD links this site's gene, {hub}, to {fact}",
    "kinase's CTD": "{hub} phosphorylates this site{how}, and CTD links {hub} to {fact}",
}
_BY_LIKENESS = {
    "MeSH": ", a MeSH relative of ",
    "genes": ", which shares genes with ",
    "name": ", which is named like ",
    "category": ", in the same MeSH category as ",
    "subcategory": ", in the same MeSH subcategory as ",
}
_CHANGES = {"up": "increased", "down": "decreased", "both": "increased or decreased", "site mutated": "mutated"}
_TERMS = {"function": ("HAS_FUNCTION", "MolecularFunction"), "process": ("REGULATES", "BiologicalProcess")}
PMIDS_SHOWN = 5


def as_sentences(evidence: Evidence, paths: pd.DataFrame) -> pd.DataFrame:
    """`paths` with `reason` and `pmids`, and with the names and ids of the hub, anchor and `via` disease."""
    graph, genes = evidence.graph, evidence.backdrop.symbols.to_numpy()
    diseases, anchors = graph.diseases.name.to_numpy(), np.append(graph.sites.name.to_numpy(), genes)
    links, node = np.array(LINKS, object)[paths.link], evidence.hub_node[paths.hub]
    hubs, how = np.full(len(paths), "", object), np.full(len(paths), "", object)
    by_kinase = np.isin(paths.link, [at for at, name in enumerate(LINKS) if name.startswith("kinase")])
    by_gene = by_kinase | (links == "like gene") | (links == "CTD")
    hubs[by_gene] = genes[node[by_gene]]
    how[by_kinase] = _lookup(_kinase_notes(evidence), paths.site[by_kinase], node[by_kinase]).note
    for link, (edge, label) in _TERMS.items():
        at = links == link
        hubs[at] = graph.nodes[label].name.to_numpy()[node[at]]
        how[at] = _in_species(_lookup(graph.edges[edge], paths.site[at], node[at]))

    facts = _lookup(_facts(evidence), paths.anchor, paths.via)
    likeness = np.array([_BY_LIKENESS.get(name, "") for name in LIKENESSES], object)[paths.likeness]
    tails = np.where(paths.via == paths.disease, "", likeness + diseases[paths.disease])
    others = np.array(
        [
            "",
            " (as is 1 other such site)",
            *(f" (as are {n} other such sites)" for n in range(2, paths.others.to_numpy().max(initial=0) + 1)),
        ],
        object,
    )
    told = (
        facts.before.to_numpy(object)
        + diseases[paths.via]
        + facts.after.to_numpy(object)
        + others[paths.others]
        + tails
    )
    return paths.assign(
        reason=pd.Series(
            [
                _BY_LINK[link].format(hub=hub, how=note, anchor=anchor, fact=fact)
                for link, hub, note, anchor, fact in zip(links, hubs, how, anchors[paths.anchor], told)
            ],
            dtype=object,
        ),
        pmids=facts.pmids.to_numpy(object),
        link=links,
        hub_name=hubs,
        anchor_name=anchors[paths.anchor],
        via_name=diseases[paths.via],
        anchor_id=np.append(graph.sites.id.to_numpy(), [""] * len(genes))[paths.anchor],
        via_id=graph.diseases.id.to_numpy()[paths.via],
    )


def _lookup(edges: pd.DataFrame, sources: pd.Series, targets: "pd.Series | np.ndarray") -> pd.DataFrame:
    wanted = pd.DataFrame({"source": np.asarray(sources, int), "target": np.asarray(targets, int)})
    return wanted.merge(edges.drop_duplicates(ENDS), "left", ENDS)


def _in_species(edges: pd.DataFrame) -> pd.Series:
    return edges.seen_in.map(lambda species: species and f" (in {species})").astype(object)


def _kinase_notes(evidence: Evidence) -> pd.DataFrame:
    """For each site and kinase gene, how weak its strongest report is."""
    edges, (kinase, gene) = evidence.graph.edges["PHOSPHORYLATES"], evidence.backdrop.kinase_gene.nonzero()
    edges = edges.merge(pd.DataFrame({"source": kinase, "gene": gene})).sort_values(
        ["in_vivo", "seen_in"], ascending=[False, True]
    )
    notes = _in_species(edges) + np.where(edges.in_vivo, "", " (in vitro only)").astype(object)
    return pd.DataFrame(
        {"source": edges.target, "target": edges.gene, "note": notes.map(lambda note: note.replace(") (", ", "))}
    )


def _facts(evidence: Evidence) -> pd.DataFrame:
    """For each anchor and disease: the words `before` and `after` the disease's name, and its papers."""
    graph, (gene, id) = evidence.graph, evidence.backdrop.gene_ids.nonzero()
    pairs = graph.pairs.assign(
        before=graph.pairs.direction.map(_CHANGES).fillna("reported") + " in ", after=_in_species(graph.pairs)
    )
    ctd = graph.edges["IMPLICATED_IN"].merge(pd.DataFrame({"source": id, "gene": gene}))
    facts = pd.concat([pairs, ctd.assign(source=ctd.gene + len(graph.sites), before="", after="")])
    return facts[[*ENDS, "before", "after"]].assign(pmids=[";".join(papers[:PMIDS_SHOWN]) for papers in facts.pmids])

"""From facts to one table for each label and edge type of the schema."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import pandas as pd

from cypher import schema
from kg_loader.chains import packed
from kg_loader.facts import Evidence, Facts
from kg_loader.similarity import lineage, similar_diseases, similar_sites
from kg_loader.site_nodes import SiteNodes

Tables = dict[str, pd.DataFrame]

_UP = {"increased", "increase", "up", "up-regulation", "upregulated", "up-regulated", "presence"}
_DOWN = {"decreased", "decrease", "down", "down-regulation", "downregulated", "down-regulated", "absence"}
_MUTATED = {"mutation of site", "deletion of site", "site created", "site disrupted", "site mutated"}
_COLUMNS = {node.label: ["id", "name", *node.properties] for node in schema.NODES} | {
    edge.type: ["source", "target", *edge.properties] for edge in schema.LOADED_EDGES
}


def direction(alterations: set[str]) -> str:
    alterations = {word.rstrip(".") for word in alterations}
    up, down = alterations & _UP, alterations & _DOWN
    if (up and down) or "both" in alterations:
        return "both"
    return "up" if up else "down" if down else "site mutated" if alterations & _MUTATED else "unknown"


def build_tables(facts: Facts) -> Tables:
    """Node tables have `id` and edge tables `source` and `target`; both are sorted by those."""
    sites = SiteNodes(facts)
    rows = _stated_edges(facts, sites) | _protein_side(sites)
    tables = {name: pd.DataFrame(table, columns=_COLUMNS[name]) for name, table in rows.items()}
    tables |= _disease_side(facts, tables)

    # A flank alone is too short to compare.
    verified = tables["Psite"][tables["Psite"].verified.astype(bool)]
    tables["SIMILAR_SITE"] = _with_ids(similar_sites(verified.window.tolist()), verified.id)

    symbols = {gene: protein.gene for protein in sites.proteins.values() for gene in protein.gene_ids}
    for label, ids in _ids_in_use(tables).items():
        names = [symbols.get(id) or min(filter(None, facts.names[id]), default=id) for id in ids]
        tables[label] = pd.DataFrame({"id": ids, "name": names})
    tables["Kinase"]["organism"] = tables["Kinase"].id.map(tables["PHOSPHORYLATES"].groupby("source").organism.min())
    return {
        name: tables[name][columns].sort_values(columns[:2], ignore_index=True) for name, columns in _COLUMNS.items()
    }


def _ids_in_use(tables: Tables) -> dict[str, list[str]]:
    """The nodes that exist only as ends of edges."""
    ids: dict[str, set[str]] = defaultdict(set)
    for edge in schema.LOADED_EDGES:
        for label, end in (edge.source, "source"), (edge.target, "target"):
            if label not in tables:
                ids[label].update(tables[edge.type][end].unique())
    return {label: sorted(found) for label, found in ids.items()}


def _protein_side(sites: SiteNodes) -> dict[str, list]:
    proteins = sites.proteins.values()
    return {
        "Psite": list(sites.rows.values()),
        "Protein": [
            (
                p.accession,
                p.name,
                p.gene or None,
                p.synonyms,
                p.sequence or None,
                *packed(p.structure),
                p.organism or None,
            )
            for p in proteins
        ],
        "HAS_SITE": [(row["protein"], id) for id, row in sites.rows.items()],
        "ENCODES": [(gene, protein.accession) for protein in proteins for gene in set(protein.gene_ids)],
        "ORTHOLOG_OF": list(sites.orthologs()),
    }


def _stated_edges(facts: Facts, sites: SiteNodes) -> dict[str, list]:
    def rows(edges: dict[tuple, Evidence], derive: Callable[[str, Evidence], dict] = lambda *_: {}) -> list[dict]:
        merged: dict[tuple, Evidence] = defaultdict(lambda: defaultdict(set))
        for ends, evidence in edges.items():
            into = merged[tuple(sites.ids.get(end, end) for end in ends)]
            for key, values in evidence.items():
                into[key] |= values
        return [
            {"source": source, "target": target, **{key: sorted(found[key]) for key in found}, **derive(target, found)}
            for (source, target), found in merged.items()
        ]

    return {
        "PHOSPHORYLATES": rows(facts.kinases, _kinase_evidence),
        "HAS_FUNCTION": rows(facts.functions, _effect),
        "REGULATES": rows(facts.processes, _effect),
        "IMPLICATED_IN": rows(facts.gene_diseases),
        "ASSOCIATED_WITH": rows(facts.associations, _association_evidence),
    }


def _kinase_evidence(_: str, found: Evidence) -> dict:
    seen = found["seen"]
    return {"in_vivo": "vivo" in seen, "in_vitro": "vitro" in seen, "organism": min(found["organism"]) or None}


def _effect(term: str, _: Evidence) -> dict:
    effect = term.rpartition(", ")[2]
    return {"effect": effect if effect in ("induced", "inhibited", "altered") else None}


def _association_evidence(_: str, found: Evidence) -> dict:
    names, matches = map(list, zip(*sorted(found["wordings"])))
    return {"direction": direction(found["alterations"]), "source_names": names, "matches": matches}


def _disease_side(facts: Facts, tables: Tables) -> Tables:
    curated = tables["IMPLICATED_IN"]
    terms = [facts.terms[id] for id in sorted({*curated.target, *tables["ASSOCIATED_WITH"].target})]
    diseases = pd.DataFrame([vars(term) for term in terms], columns=_COLUMNS["Disease"])
    at_number = {number: term.id for term in facts.terms.values() for number in term.tree_numbers}
    places = ((term.id, up) for term in terms for number in term.tree_numbers for up in lineage(number))
    above = pd.DataFrame(
        list({(id, at_number.get(up, id)) for id, up in places}), columns=["source", "target"], dtype="str"
    )
    return {
        "Disease": diseases,
        "NARROWER_THAN": above[(above.source != above.target) & above.target.isin(diseases.id)],
        "SIMILAR_DISEASE": _with_ids(similar_diseases(diseases.tree_numbers.tolist(), at_number), diseases.id),
        "PATHWAY_LINKED_TO": _through_genes(facts.gene_pathways, curated, at_least=1),
        "GO_LINKED_TO": _through_genes(facts.gene_terms, curated, at_least=2),
    }


def _through_genes(memberships: Iterable[tuple[str, str]], curated: pd.DataFrame, at_least: int) -> pd.DataFrame:
    members = pd.DataFrame(list(memberships), columns=["gene", "source"], dtype="str")
    diseases = pd.DataFrame({"gene": curated.source, "target": curated.target}, dtype="str")
    links = members.merge(diseases).groupby(["source", "target"]).size().reset_index(name="genes")
    return links[links.genes >= at_least]


def _with_ids(pairs: pd.DataFrame, ids: pd.Series) -> pd.DataFrame:
    return pairs.assign(source=ids.array.take(pairs.source.to_numpy()), target=ids.array.take(pairs.target.to_numpy()))

"""The graph's schema, declared once for the loader, the exporter and the docs."""

from dataclasses import dataclass, field

FORMAT_VERSION = 2
WINDOW_RADIUS = 35
WINDOW_PAD = "_"
HUMAN = "human"

# Everything a load writes carries a hash of its content under this name, and a candidate site a zero. What lacks it is
# the user's.
DIGEST = "phoskg_digest"
WITHDRAWN = "Withdrawn"


@dataclass(frozen=True, eq=False)
class Node:
    label: str
    about: str
    properties: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Edge:
    source: str
    type: str
    target: str
    about: str
    properties: dict[str, str] = field(default_factory=dict)

    @property
    def triple(self) -> tuple[str, str, str]:
        return self.source, self.type, self.target


_ORGANISM = {"organism": "`human`, `mouse`, `rat`, ...; absent if no source says"}
_SOURCES = {"sources": "every source that states it"}
_PMIDS = {"pmids": "PubMed ids"}
_EFFECT = {"effect": "`induced`, `inhibited` or `altered`, where the term says", **_PMIDS}
_SIMILARITY = {"similarity": "from 0 to 1"}
_GENES = {"genes": "how many curated genes link the two"}
_RUN = {"run_id": "the run that made it; filter on the `Run` whose `current` is true"}

NODES = (
    Node(
        "Psite",
        "A phosphosite that a source reports: `P10636-8_T217`",
        {
            "protein": "accession whose numbering the id uses",
            "position": "position on that protein, from 1",
            "residue": "S, T or Y",
            "canonical_id": "the same residue on the canonical sequence, if it is there: `P10636_T534`",
            "aliases": "every numbering that the sources use for it, its own included",
            "window": "71 residues around it, padded with `_`",
            "verified": "false if no sequence was loaded to check it against",
            "gene": "gene symbol",
            **_ORGANISM,
            **_SOURCES,
        },
    ),
    Node(
        "Protein",
        "A UniProt entry or isoform: `P10636`, `P10636-8`",
        {
            "gene": "gene symbol",
            "synonyms": "other and older gene symbols",
            "sequence": "absent if none was loaded",
            "structure": "bytes: C-beta x, y, z and pLDDT of each residue, as little-endian float32; NaN in gaps",
            "backbone": "bytes, likewise: x, y, z of N, C-alpha, C and O",
            **_ORGANISM,
        },
    ),
    Node("Kinase", "A kinase, by PSP's accession: `KINASE:P31749`", _ORGANISM),
    Node("MolecularFunction", "A term of PSP's ON_FUNCTION: `FUNCTION:activity, induced`"),
    Node("BiologicalProcess", "A term of PSP's ON_PROCESS: `PROCESS:apoptosis, inhibited`"),
    Node(
        "Disease",
        "A MeSH or OMIM term with a curated gene or site: `MESH:D000544`",
        {"synonyms": "from CTD's vocabulary", "tree_numbers": "its places in the MeSH hierarchy"},
    ),
    Node("Gene", "An NCBI gene: `NCBIGene:4137`"),
    Node("Pathway", "A KEGG or Reactome pathway: `REACT:R-HSA-109582`"),
    Node("GOTerm", "A Gene Ontology term: `GO:0008017`"),
)

CONTEXT_EDGES = (
    Edge("Protein", "HAS_SITE", "Psite", "One for each site, from the protein that its id names"),
    Edge(
        "Kinase",
        "PHOSPHORYLATES",
        "Psite",
        "From PSP",
        {"in_vivo": "seen in cells", "in_vitro": "seen in a test tube", "organism": "the kinase's", **_SOURCES},
    ),
    Edge("Psite", "HAS_FUNCTION", "MolecularFunction", "From PSP", _EFFECT),
    Edge("Psite", "REGULATES", "BiologicalProcess", "From PSP", _EFFECT),
    Edge(
        "Psite",
        "SIMILAR_SITE",
        "Psite",
        "To the site's nearest 20 at most whose windows align with an identity of 0.5 or more",
        _SIMILARITY,
    ),
    Edge(
        "Disease",
        "SIMILAR_DISEASE",
        "Disease",
        "MeSH semantic similarity of 0.2 or more; stored once, so match it without an arrow",
        _SIMILARITY,
    ),
    Edge(
        "Gene",
        "IMPLICATED_IN",
        "Disease",
        "Curated by CTD",
        {"evidence": "`marker/mechanism`, `therapeutic` or both", **_PMIDS},
    ),
    Edge("Pathway", "PATHWAY_LINKED_TO", "Disease", "Through one or more curated genes", _GENES),
    Edge("GOTerm", "GO_LINKED_TO", "Disease", "Through two or more curated genes", _GENES),
    Edge("Gene", "ENCODES", "Protein", "From UniProt, isoforms included"),
)

ASSOCIATION = Edge(
    "Psite",
    "ASSOCIATED_WITH",
    "Disease",
    "Curated: the models' labels",
    {
        **_SOURCES,
        **_PMIDS,
        "direction": "`up`, `down`, `both`, `site mutated` or `unknown`, over all sources",
        "alterations": "the change in the sources' words",
        "source_names": "the disease in the sources' words",
        "matches": "how each of `source_names` was matched, in the same order",
        "notes": "the sources' notes",
    },
)
ORTHOLOG = Edge("Psite", "ORTHOLOG_OF", "Psite", "From another species' site to the human one in its PSP site group")
HIERARCHY = Edge("Disease", "NARROWER_THAN", "Disease", "To each of its MeSH ancestors, however far above")
LOADED_EDGES = (*CONTEXT_EDGES, ASSOCIATION, ORTHOLOG, HIERARCHY)

PREDICTED_ASSOCIATION = Edge(
    "Psite",
    "PREDICTED_ASSOCIATION",
    "Disease",
    "Predicted; never a curated pair",
    {
        "score": "the chance that the next papers, a tenth as many as those loaded, report the pair",
        "specificity": "`score` over what the fame of the site and the disease alone would give",
        "rank_for_site": "among the site's specific uncurated diseases, from 1; absent outside its top few",
        "rank_for_disease": "among the disease's uncurated sites, from 1; absent outside its top few",
        "generic": "the disease is a term such as Neoplasms; it shares its rank with the next specific one",
        "restates": "the site is curated for a narrower term; it shares its ranks likewise",
        "rests_on": "`site` if it has a kinase, function, process or disease of its own; else `gene or sequence alone`",
        "reasons": "up to three sentences, strongest first",
        "strengths": "the factor by which each of `reasons` raises the odds",
        "reason_pmids": "up to five PubMed ids for each of `reasons`, joined by `;`",
        **_RUN,
    },
)
PREDICTED_SITE = Edge(
    "Protein",
    "PREDICTED_SITE",
    "Psite|CandidateSite",
    "A residue's phosphosite score",
    {
        "score": "the chance that such a residue is a site in the loaded sources",
        "position": "on this protein",
        "residue": "S, T or Y",
        "structure_used": "false if the chain stood in for the contact graph",
        "seen_in_training": "true if the model learnt from this protein, which flatters its known sites",
        **_RUN,
    },
)
PREDICTED_EDGES = (PREDICTED_ASSOCIATION, PREDICTED_SITE)

OTHER_NODES = (
    Node("CandidateSite", "A high-scoring residue that is not in the loaded sources: `P10636_S61`"),
    Node(
        "Run",
        "A run that is or was live",
        {
            "current": "true for the one live run",
            "previous": "the run that `rollback` returns to",
            "has_edges": "true until its predictions are deleted",
            "fingerprint": "of the data it was trained on",
            "model": "the association model",
            "sources": "the files loaded when it was trained, with their rows and releases",
            "metrics": "JSON",
            "synthetic": "true if trained on generated sources",
        },
    ),
    Node(
        "PhosKG",
        "The state of the graph: one node, `graph`",
        {
            "format": "format version",
            "complete": "false while a load is under way, or after one was killed",
            "synthetic": "true if loaded from generated sources",
            "loaded_at": "time of the last complete load",
            "report": "JSON: that load's report",
            "folder": "where that load's sources were, which `retrain` reads by default",
            "restoring": "true while a restore is under way, or after one was killed",
            "inputs": "hash of that load's files and code",
            "tables": "JSON: a hash for each label and edge type",
        },
    ),
)

CONSTRAINTS = tuple(
    f"CREATE CONSTRAINT phoskg_{node.label} IF NOT EXISTS FOR (n:{node.label}) REQUIRE n.id IS UNIQUE"
    for node in (*NODES, *OTHER_NODES)
)
NAMES_INDEX = "phoskg_names"
INDEXES = (
    *(
        f"CREATE INDEX phoskg_{label}_{key} IF NOT EXISTS FOR (n:{label}) ON (n.{key})"
        for label, key in [("Psite", "canonical_id"), ("Psite", "gene"), ("Run", "current")]
    ),
    f"CREATE FULLTEXT INDEX {NAMES_INDEX} IF NOT EXISTS FOR (n:Disease|Protein|Kinase) "
    "ON EACH [n.name, n.gene, n.synonyms] OPTIONS {indexConfig: {`fulltext.analyzer`: 'english'}}",
)


def loaded(variable: str) -> str:
    """A Cypher condition: a load wrote this node or edge and has not withdrawn it."""
    return f"{variable}.{DIGEST} IS NOT NULL"


# The candidates `c` that PhosKG made, and on which no prediction and nothing of a user's hangs.
UNUSED_CANDIDATES = f"""MATCH (c:CandidateSite)
    WHERE {loaded("c")} AND NOT EXISTS {{ (c)--() }} AND size(labels(c)) = 1 AND size(keys(c)) = 3"""

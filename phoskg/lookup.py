"""From what people type to node ids. Never a guess: several fits, or none, end with suggestions."""

import re
from math import inf

from cypher.connection import Database, Row
from cypher.errors import PhosKGError
from cypher.progress import say
from cypher.schema import HUMAN, NAMES_INDEX, loaded
from kg_loader.diseases import is_abbreviation, words
from kg_loader.sitelists.notation import parse_sites, symbols_meant

SUGGESTIONS = 8
MAX_TEXT = 300
LABELS = {"site": "Psite", "protein": "Protein", "kinase": "Kinase", "disease": "Disease"}
_FILLERS = ("of", "the", "and", "or", "with", "in", "to", "by")
_FOUND = "RETURN DISTINCT n.id AS id, n.name AS name"


class NotFound(PhosKGError):
    pass


def by_name(db: Database, text: str, label: str) -> list[Row]:
    """Nodes whose name, gene or synonyms have all the words, or nearly: the best known and the best fit first."""
    found = re.findall(r"[^\W_]+", re.sub("['\u2019]s\\b", "", text.lower()[:MAX_TEXT]))
    # Cut by a letter, a word is within a typo's reach of its stem, which is what the index holds.
    terms = [f"({word}^9 {word}*^2{f' {word[:-1]}~' * (len(word) > 5)})" for word in found if word not in _FILLERS]
    query = f"""CALL db.index.fulltext.queryNodes('{NAMES_INDEX}', $query) YIELD node AS n, score
        WHERE n:{label} AND {loaded("n")} AND NOT n.id CONTAINS '-'
        WITH n, score, COUNT {{ (n)<-[:ASSOCIATED_WITH]-() }} + COUNT {{ (n)-[:HAS_SITE|PHOSPHORYLATES]->() }} AS sites
        RETURN n.id AS id, n.name AS name, n.gene AS gene, n.organism AS organism, score * log(3 + sites) AS weight,
        coalesce(n.synonyms, []) AS synonyms ORDER BY weight DESC, id LIMIT 200"""
    return db.read(query, query=" AND ".join(terms[:12])) if terms else []


def find_disease(db: Database, text: str) -> str:
    ids = [text.upper(), f"MESH:{text.upper()}"]
    if found := db.read(f"MATCH (n:Disease) WHERE n.id IN $ids AND {loaded('n')} {_FOUND}", ids=ids):
        return _only(found, text)
    near, key = by_name(db, text, "Disease"), _disease_key(text)
    found = [row for row in near if row["name"].lower() == text.lower()]
    found = found or [row for row in near if _disease_key(row["name"]) == key]
    if not is_abbreviation(text.upper()) or len(text) > 4:
        # A source's wording finds a subtype that was mapped to a broader term.
        wording = "any(name IN a.source_names WHERE toLower(name) = toLower($text))"
        found = found or db.read(f"MATCH ()-[a:ASSOCIATED_WITH]->(n) WHERE {wording} {_FOUND}", text=text)
        found = found or [
            row for row in near if key in (_disease_key(s) for s in row["synonyms"] if not is_abbreviation(s))
        ]
    return _only(found, text, "disease", near)


def _disease_key(name: str) -> list[str]:
    return sorted(word for word in words(name) if word not in ("disease", "type"))


def find_protein(db: Database, text: str) -> str:
    """An accession, or a human gene's symbol, old symbol or protein name."""
    if found := db.read(f"MATCH (n:Protein {{id: $id}}) WHERE {loaded('n')} {_FOUND}", id=text.upper()):
        return _only(found, text)
    found, near = _proteins_named(db, text)
    return _only(found, text, "protein", near)


def _proteins_named(db: Database, text: str) -> tuple[list[Row], list[Row]]:
    names = symbols_meant(text)
    near = [row for name in names for row in by_name(db, name, "Protein") if row["organism"] == HUMAN]
    near = list({row["id"]: row | {"shown": row["gene"]} for row in near}.values())
    found = [row for row in near if (row["gene"] or "").upper() in names]
    return found or [row for row in near if {*map(str.upper, [row["name"], *row["synonyms"]])} & {*names}], near


def find_kinase(db: Database, text: str) -> str:
    ids = [text.upper(), f"KINASE:{text.upper()}", *(f"KINASE:{row['id']}" for row in _proteins_named(db, text)[0])]
    found = db.read(f"MATCH (n:Kinase) WHERE n.id IN $ids AND {loaded('n')} {_FOUND}", ids=ids)
    near = [] if found else [row for row in by_name(db, text, "Kinase") if row["organism"] == HUMAN]
    return _only(found or [row for row in near if row["name"].lower() == text.lower()], text, "kinase", near)


def find_site(db: Database, text: str) -> str:
    """`P10636-8_T217`, any other numbering of it, `MAPT T217` or `tau pThr217`."""
    if found := db.read(f"MATCH (n:Psite {{id: $id}}) WHERE {loaded('n')} {_FOUND}", id=text.upper()):
        return found[0]["id"]
    written = parse_sites(text)
    if len(written) != 1 or len(written[0].places) != 1 or not written[0].owner:
        raise PhosKGError(f"'{text}' is not a site. Write it like P31749_S473 or AKT1 S473.")
    owner, (residue, position, _) = written[0].owner.upper(), written[0].places[0]
    query = f"""UNWIND $entries AS entry MATCH (n:Psite)
        WHERE n.id STARTS WITH entry AND split(n.protein, '-')[0] = entry AND {loaded("n")}
        WITH n ORDER BY abs(n.position - $at) {_FOUND}, n.aliases AS aliases, n.canonical_id AS canonical"""
    place = f"_{residue}{position}"
    if sites := db.read(query, entries=[owner.partition("-")[0]], at=position):
        found = [row for row in sites if row["canonical"] == owner + place]
        return _only(found or [row for row in sites if owner + place in row["aliases"]], text, "site", sites)
    named, near = _proteins_named(db, written[0].owner)
    family = named or [row for row in near if (row["gene"] or "")[:-1] == owner]
    sites = db.read(query, entries=[row["id"] for row in family], at=position)
    return _only(
        [row for row in sites if any(alias.endswith(place) for alias in row["aliases"])], text, "site", sites or near
    )


FINDERS = {
    "disease": find_disease,
    "other": find_disease,
    "site": find_site,
    "protein": find_protein,
    "kinase": find_kinase,
}


def find_node(db: Database, kind: str, text: str) -> Row:
    if kind not in LABELS:
        raise PhosKGError(f"'{kind}' is no kind of node. The kinds are {', '.join(LABELS)}.")
    id = FINDERS[kind](db, text.strip())
    return db.read(f"MATCH (n:{LABELS[kind]} {{id: $id}}) RETURN properties(n) AS node", id=id)[0]["node"]


def search(db: Database, text: str) -> list[Row]:
    """`kind`, `id` and `name` of whatever fits, with `exact` hits first."""
    rows = []
    for kind, label in LABELS.items():
        try:
            id = FINDERS[kind](db, text)
        except PhosKGError:
            id = None
        exact = db.read(f"MATCH (n:{label} {{id: $id}}) {_FOUND}, n.gene AS gene", id=id)
        near = [] if kind == "site" else by_name(db, text, label)
        for row in [*exact, *(row for row in near if row["id"] != id and row["organism"] in (HUMAN, None))][
            :SUGGESTIONS
        ]:
            name = f"{row['gene']}: {row['name']}" if kind == "protein" and row["gene"] else row["name"]
            rows.append(
                (-row.get("weight", inf), {"kind": kind, "id": row["id"], "name": name, "exact": row["id"] == id})
            )
    return [row for _, row in sorted(rows, key=lambda pair: pair[0])]


def _listed(rows: list[Row]) -> str:
    return "; ".join(f"{row.get('shown') or row['name']} ({row['id']})" for row in rows[:SUGGESTIONS])


def _only(found: list[Row], text: str, kind: str = "", near: list[Row] | None = None) -> str:
    if not found:
        raise NotFound(f"The graph has no {kind} '{text}'." + (f" Nearest: {_listed(near)}." if near else ""))
    if len(found) > 1:
        raise PhosKGError(f"'{text}' could be {_listed(found)}. Give the id.")
    if text.lower() not in (str(found[0].get(key)).lower() for key in ("id", "name", "shown")):
        say(f"Reading '{text}' as {_listed(found)}.")
    return found[0]["id"]

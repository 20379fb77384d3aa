"""From what people type to node ids. Never a guess: several fits, or none, end with suggestions."""

import re
from difflib import get_close_matches

from cypher.connection import Database, Row
from cypher.errors import PhosKGError
from cypher.progress import say
from cypher.schema import HUMAN, loaded

_FOUND = "RETURN DISTINCT n.id AS id, n.name AS name"
SUGGESTIONS = 8


def find_disease(db: Database, text: str) -> str:
    diseases = f"MATCH (n:Disease) WHERE {loaded('n')}"
    for query in (
        f"MATCH (n:Disease) WHERE n.id IN [toUpper($text), 'MESH:' + toUpper($text)] AND {loaded('n')}",
        f"{diseases} AND toLower(n.name) = toLower($text)",
        # A source's wording finds a subtype that was mapped to a broader term.
        "MATCH ()-[a:ASSOCIATED_WITH]->(n) WHERE any(name IN a.source_names WHERE toLower(name) = toLower($text))",
        f"{diseases} AND size($text) > 6 AND any(name IN n.synonyms WHERE toLower(name) = toLower($text))",
    ):
        if found := db.read(f"{query} {_FOUND}", text=text):
            return _only(found, text)
    names = {row["name"].lower(): row for row in db.read(f"{diseases} {_FOUND}")}
    near = sorted((name for name in names if text.lower() in name), key=len) or get_close_matches(text.lower(), names)
    raise _not_found("disease", text, [names[name] for name in near])


def find_site(db: Database, text: str) -> str:
    """`P10636-8_T217`, any other numbering of it, or `MAPT T217`."""
    parts = re.fullmatch(r"(.+?)[ _]+([STY]\d+)", text.upper())
    if not parts:
        raise PhosKGError(f"'{text}' is not a site. Write it like P31749_S473 or AKT1 S473.")
    owner, place = parts.groups()
    on_entry = "n.id STARTS WITH $entry AND split(n.protein, '-')[0] = $entry"
    of_gene = f"n.gene IN [$owner, $as_typed] AND n.organism = '{HUMAN}'"
    values = {"owner": owner, "entry": owner.partition("-")[0], "place": place, "as_typed": text[: len(owner)]}
    for condition in (
        "n.id = $owner + '_' + $place",
        "n.canonical_id = $owner + '_' + $place",
        f"{on_entry} AND $owner + '_' + $place IN n.aliases",
        f"{of_gene} AND any(alias IN n.aliases WHERE alias ENDS WITH '_' + $place)",
    ):
        if found := db.read(f"MATCH (n:Psite) WHERE {condition} AND {loaded('n')} {_FOUND}", **values):
            return _only(found, text)
    query = (
        f"MATCH (n:Psite) WHERE (({on_entry}) OR ({of_gene})) AND {loaded('n')} WITH n ORDER BY abs(n.position - $at)"
    )
    raise _not_found("site", text, db.read(f"{query} {_FOUND}", at=int(place[1:10]), **values))


def find_protein(db: Database, text: str) -> str:
    """An accession, or a human gene's symbol."""
    entries = f"n.organism = '{HUMAN}' AND NOT n.id CONTAINS '-' AND n.sequence IS NOT NULL"
    for condition in ("n.id = $text", f"toUpper(n.gene) = $text AND {entries}", f"$text IN n.synonyms AND {entries}"):
        if found := db.read(f"MATCH (n:Protein) WHERE {condition} AND {loaded('n')} {_FOUND}", text=text.upper()):
            return _only(found, text)
    raise _not_found("protein", text, [])


FINDERS = {"disease": find_disease, "site": find_site, "protein": find_protein}


def _listed(rows: list[Row]) -> str:
    return "; ".join(f"{row['name']} ({row['id']})" for row in rows[:SUGGESTIONS])


def _only(found: list[Row], text: str) -> str:
    if len(found) > 1:
        raise PhosKGError(f"'{text}' could be {_listed(found)}. Give the id.")
    if text.lower() not in (found[0]["id"].lower(), found[0]["name"].lower()):
        say(f"Reading '{text}' as {_listed(found)}.")
    return found[0]["id"]


def _not_found(kind: str, text: str, near: list[Row]) -> PhosKGError:
    return PhosKGError(f"The graph has no {kind} '{text}'." + (f" Nearest: {_listed(near)}." if near else ""))

"""Run a named query or a user's Cypher against one whole run."""

import re
from typing import Any

from neo4j.exceptions import Neo4jError
from neo4j.graph import Node, Path, Relationship

from cypher.connection import Database, Row
from cypher.errors import PhosKGError
from cypher.library import NamedQuery, named_queries
from cypher.lookup import FINDERS
from cypher.progress import say

SYNTHETIC_NOTICE = "Synthetic data: every name and number here is invented."
INCOMPLETE_NOTICE = "A load is under way or was interrupted, so the graph is incomplete. `phoskg load` completes it."


def run_query(db: Database, query: str, parameters: Row, seconds: float) -> tuple[list[str], list[Row]]:
    library, state = named_queries(), db.state()
    if state.get("synthetic"):
        say(SYNTHETIC_NOTICE)
    if state and not state["complete"]:
        say(INCOMPLETE_NOTICE)
    if query not in library:
        if re.fullmatch(r"[\w-]*", query):
            raise PhosKGError(f"There is no query '{query}'. The named ones are {', '.join(library)}.")
        columns, rows = db.read_table(query, parameters, seconds)
        return columns, list(map(_plain, rows))
    if not state:
        db.require_complete()
    named = library[query]
    parameters = _as_ids(db, named, parameters)
    while True:  # Readers get no snapshot: a run replaced midway may have lost edges already.
        run = db.live_run()
        if not run and ":Run" in named.text:
            raise PhosKGError("No run is live yet. `phoskg train` makes one, and `phoskg publish RUN` puts it live.")
        try:
            answer = db.read_table(named.text, parameters, seconds)
        except Neo4jError:
            if db.live_run() == run:
                raise
        else:
            if db.live_run() == run:
                return answer


def _as_ids(db: Database, named: NamedQuery, parameters: Row) -> Row:
    if sorted(parameters) != named.parameters:
        wanted = " ".join(f"--param {name}=..." for name in named.parameters)
        raise PhosKGError(f"{named.name} takes {wanted}, and nothing else.")
    return {name: FINDERS[name](db, str(text).strip()) for name, text in parameters.items()}


def _plain(value: Any) -> Any:
    """Nodes and edges as their properties, and paths as lists of those."""
    if isinstance(value, Path):
        value = [value.start_node, *(part for step in zip(value.relationships, value.nodes[1:]) for part in step)]
    if isinstance(value, Node | Relationship | dict):
        return {key: _plain(item) for key, item in value.items()}
    return list(map(_plain, value)) if isinstance(value, list) else value

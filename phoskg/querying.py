"""Run a named query or a user's Cypher against one whole run."""

import re
from collections import defaultdict
from typing import Any

from neo4j.exceptions import Neo4jError
from neo4j.graph import Node, Path, Relationship

from cypher.connection import Database, Row
from cypher.errors import PhosKGError
from cypher.guard import require_read_only
from cypher.library import NamedQuery, named_queries
from cypher.progress import say
from phoskg.lookup import FINDERS

Answer = tuple[list[str], list[Row]]

NO_RUN = "No run is live yet. `phoskg train` makes one, and `phoskg publish RUN` puts it live."
SYNTHETIC_NOTICE = "Synthetic data: every name and number here is invented."
INCOMPLETE_NOTICE = "A load is under way or was interrupted, so the graph is incomplete. `phoskg load` completes it."


def run_cypher(db: Database, query: str, parameters: Row, seconds: float, limit: int) -> Answer:
    if re.fullmatch(r"[\w-]*", query):
        raise PhosKGError(f"There is no query '{query}'. The named ones are {', '.join(named_queries())}.")
    _notices(db)
    require_read_only(db, query, parameters)
    try:
        columns, rows = db.read_table(query, parameters, seconds, limit + 1)
    except Neo4jError as error:
        if "TimedOut" in str(error.code):
            raise PhosKGError(
                f"The query passed the limit of {seconds:g} s. Narrow it, or raise query_seconds."
            ) from error
        raise
    if len(rows) > limit:
        say(f"Only the first {limit:,} rows are given, which is the limit. Narrow the query, or raise query_rows.")
    return columns, list(map(_plain, rows[:limit]))


def run_named(db: Database, named: NamedQuery, typed: Row, seconds: float) -> tuple[Answer, Row]:
    """The answer, and the ids that the parameters were read as."""
    if not _notices(db):
        db.require_complete()
    if sorted(typed) != named.parameters:
        wanted = " ".join(f"--param {name}=..." for name in named.parameters)
        raise PhosKGError(f"{named.name} takes {wanted or 'no parameter'}, and nothing else.")
    ids = {name: FINDERS[name](db, str(text).strip()) for name, text in typed.items()}
    return _on_one_run(db, named.text, ids, seconds), ids


def for_each_site(db: Database, name: str, sites: list[str], limit: int | None = None) -> dict[str, list[Row]]:
    """A named query's rows for each of many sites that has any."""
    body = named_queries()[name].text.replace("$site", "asked") + (f" LIMIT {limit}" if limit else "")
    found = defaultdict(list)
    for row in _on_one_run(
        db, f"UNWIND $sites AS asked CALL {{ WITH asked\n{body} }} RETURN *", {"sites": list(set(sites))}
    )[1]:
        found[row["asked"]].append(row)
    return found


def _notices(db: Database) -> Row:
    state = db.state()
    if state.get("synthetic"):
        say(SYNTHETIC_NOTICE)
    if state and not state["complete"]:
        say(INCOMPLETE_NOTICE)
    return state


def _on_one_run(db: Database, query: str, parameters: Row, seconds: float | None = None) -> Answer:
    if ":Run" not in query:
        return db.read_table(query, parameters, seconds)
    while run := db.live_run():  # Readers get no snapshot: a run replaced midway may have lost edges already.
        try:
            answer = db.read_table(query, parameters, seconds)
        except Neo4jError:
            if db.live_run() == run:
                raise
        else:
            if db.live_run() == run:
                return answer
    raise PhosKGError(NO_RUN)


def _plain(value: Any) -> Any:
    """Nodes and edges as their properties, and paths as lists of those."""
    if isinstance(value, Path):
        value = [value.start_node, *(part for step in zip(value.relationships, value.nodes[1:]) for part in step)]
    if isinstance(value, Node | Relationship | dict):
        return {key: _plain(item) for key, item in value.items()}
    return list(map(_plain, value)) if isinstance(value, list) else value

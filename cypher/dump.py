"""A whole database as lines of JSON, over Bolt, so that any server can be copied while it runs."""

import base64
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import neo4j
import pytz
from neo4j import spatial, time

from cypher import bulk
from cypher.connection import BATCH_ROWS, Database
from cypher.errors import PhosKGError
from cypher.progress import say

NODES_PER_LINE = 2000
_TEMPORAL: dict[str, Any] = {kind.__name__: kind for kind in (time.Date, time.Time, time.DateTime)}
_POINTS = {
    7203: spatial.CartesianPoint,
    9157: spatial.CartesianPoint,
    4326: spatial.WGS84Point,
    4979: spatial.WGS84Point,
}
_OWNED = "MATCH (a) WHERE id(a) IN $handles"


def dump(db: Database) -> Iterator[str]:
    """Each line is `[kind, labels or type, rows]`: all nodes, then all edges, then constraints and indexes."""
    handles = bulk.handles(db, "(n)")
    known, nodes = set(handles), f"{_OWNED} RETURN labels(a) AS name, collect([id(a), properties(a)]) AS rows"
    for part in bulk.in_parts(db, handles, nodes, NODES_PER_LINE):
        yield _line("nodes", **part)
    edges = f"{_OWNED} MATCH (a)-[r]->(b) RETURN type(r) AS name, collect([id(a), id(b), properties(r)]) AS rows"
    for part in bulk.in_parts(db, handles, edges, NODES_PER_LINE // 4):
        if not known.issuperset(row[1] for row in part["rows"]):
            raise PhosKGError("Another client wrote to the database during the backup. Run it again.")
        for start in range(0, len(part["rows"]), BATCH_ROWS):
            yield _line("edges", part["name"], part["rows"][start : start + BATCH_ROWS])
    for rules in "CONSTRAINTS YIELD *", "INDEXES YIELD * WHERE owningConstraint IS NULL AND type <> 'LOOKUP'":
        yield _line("rules", "", [row["text"] for row in db.read(f"SHOW {rules} RETURN createStatement AS text")])


def undump(db: Database, lines: Iterable[bytes]) -> None:
    """Into a database that holds only the mark `restoring`. The state and the runs come last, so no part is seen."""
    handles: dict[int, int] = {}
    last: list[list] = []
    for kind, name, rows in _merged(json.loads(line, object_hook=_decode) for line in lines):
        if kind == "nodes":
            held_back = {"PhosKG", "Run"}.intersection(name)
            created = db.write(
                "UNWIND $values AS values CREATE (n:$($labels)) SET n = values RETURN collect(id(n)) AS handles",
                labels=name,
                values=[{} if held_back else values for _, values in rows],
            )[0]["handles"]
            handles |= zip((handle for handle, _ in rows), created)
            last += [[handles[handle], values] for handle, values in rows if held_back]
        elif kind == "edges":
            db.write(
                """UNWIND $rows AS row MATCH (a) WHERE id(a) = row[0] MATCH (b) WHERE id(b) = row[1]
                CREATE (a)-[r:$($type)]->(b) SET r = row[2]""",
                type=name,
                rows=[[handles[source], handles[target], values] for source, target, values in rows],
            )
        else:
            for statement in rows:
                _add_rule(db, statement)
    db.write("CALL db.awaitIndexes(3600)")
    db.write(
        """MATCH (mark:PhosKG {restoring: true}) DELETE mark WITH count(*) AS once
        UNWIND $rows AS row MATCH (n) WHERE id(n) = row[0] SET n = row[1]""",
        rows=last,
    )


def _merged(parts: Iterable[list]) -> Iterator[list]:
    """Small parts of one edge type are written together, since a transaction costs as much as a thousand edges."""
    waiting: dict[str, list] = {}
    for kind, name, rows in parts:
        if kind == "edges":
            waiting.setdefault(name, []).extend(rows)
            if len(waiting[name]) >= BATCH_ROWS:
                yield [kind, name, waiting.pop(name)]
        else:
            while waiting:
                yield ["edges", *waiting.popitem()]
            yield [kind, name, rows]


def _add_rule(db: Database, statement: str) -> None:
    if not re.match(r"CREATE (\w+ )?(INDEX|CONSTRAINT) ", statement):
        raise PhosKGError(f"The backup holds a statement that makes no index or constraint: {statement}")
    try:
        db.write(statement)
    except neo4j.exceptions.Neo4jError as error:
        if "AlreadyExists" not in str(error.code):
            say(f"This server refuses `{statement}`, so it is left out: {error.message}")


def _line(kind: str, name: Any, rows: list) -> str:
    for row in rows if kind != "rules" else ():
        # Durations and points are tuples, which JSON would take for lists without asking.
        row[-1].update({key: _encode(value) for key, value in row[-1].items() if type(value) not in (str, int, float)})
    return json.dumps([kind, name, rows], separators=(",", ":")) + "\n"


def _encode(value: Any) -> Any:
    """A property is never a map, so a map marks the types that JSON lacks."""
    match value:
        case bool() | int() | float() | str():
            return value
        case list():
            return list(map(_encode, value))
        case bytes() | bytearray():
            parts: list = ["bytes", base64.b64encode(value).decode()]
        case time.Duration():
            parts = ["duration", *value]
        case spatial.Point():
            parts = ["point", value.srid, *value]
        case time.Date() | time.Time() | time.DateTime():
            parts = [type(value).__name__, value.iso_format(), getattr(getattr(value, "tzinfo", None), "zone", None)]
        case _:
            raise PhosKGError(f"A backup cannot hold a property of the type {type(value).__name__}.")
    return {"": parts}  # No property has an empty name either.


def _decode(values: dict[str, Any]) -> Any:
    match values.get(""):
        case ["bytes", text]:
            return base64.b64decode(text)
        case ["duration", months, days, seconds, nanoseconds]:
            return time.Duration(months=months, days=days, seconds=seconds, nanoseconds=nanoseconds)
        case ["point", srid, *coordinates]:
            return _POINTS[srid](coordinates)
        case [kind, text, zone]:
            moment = _TEMPORAL[kind].from_iso_format(text)
            return moment.as_timezone(pytz.timezone(zone)) if zone and kind == "DateTime" else moment
    return values

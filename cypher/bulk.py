"""Read and write whole labels and edge types.

Python's driver spends most of its time on each record, so values come back in a few long lists. Nodes are addressed
by Neo4j's integer ids, which are far cheaper than index lookups, and which serve only while the write lock is held.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from cypher.connection import Database
from cypher.schema import Edge, loaded

NODES_PER_READ = 20_000
EDGES_PER_READ = 200_000


def node_handles(db: Database, label: str) -> pd.Series:
    """Neo4j's integer id for each `id` under a label."""
    [row] = db.read(
        f"MATCH (n:{label}) WHERE n.id IS :: STRING NOT NULL RETURN collect(n.id) AS ids, collect(id(n)) AS handles"
    )
    return pd.Series(row["handles"], index=pd.Index(row["ids"], dtype="str"), dtype="int64")


def read_nodes(db: Database, label: str, properties: list[str]) -> pd.DataFrame:
    """The loaded nodes, sorted by id, with `handle`, `id` and `properties`."""
    cells = ", ".join(f"n.{name}" for name in ["id", *properties])
    query = f"MATCH (n) WHERE id(n) IN $handles AND {loaded('n')} RETURN collect([id(n), {cells}]) AS rows"
    rows = [row for part in in_parts(db, handles(db, f"(n:{label})"), query, NODES_PER_READ) for row in part["rows"]]
    return pd.DataFrame(rows, columns=["handle", "id", *properties]).sort_values("id", ignore_index=True)


def read_edges(db: Database, edge: Edge, **columns: str) -> pd.DataFrame:
    """The loaded edges: `source` and `target` as handles, and `columns`, expressions over `r` that are never null."""
    columns = {"source": "id(a)", "target": "id(b)", **columns}
    lists = ", ".join(f"collect({expression}) AS {name}" for name, expression in columns.items())
    size = count(db, f"()-[x:{edge.type}]->()")
    if size <= EDGES_PER_READ:
        parts = iter(db.read(f"MATCH (a)-[r:{edge.type}]->(b) WHERE {loaded('r')} RETURN {lists}"))
    else:
        query = f"MATCH (a) WHERE id(a) IN $handles MATCH (a)-[r:{edge.type}]->(b) WHERE {loaded('r')} RETURN {lists}"
        sources = handles(db, f"(n:{edge.source})")
        parts = in_parts(db, sources, query, max(1, len(sources) * EDGES_PER_READ // size))
    return pd.concat(map(pd.DataFrame, parts), ignore_index=True).astype({"source": np.int64, "target": np.int64})


def create_edges(db: Database, edge: Edge, table: pd.DataFrame) -> None:
    """`source` and `target` are handles; the other columns become properties."""
    ends = "MATCH (a) WHERE id(a) = $source[i] MATCH (b) WHERE id(b) = $target[i]"
    db.write_rows(f"{ends} CREATE (a)-[:{edge.type} {properties_of(table)}]->(b)", table, edge.type)


def properties_of(table: pd.DataFrame) -> str:
    """A Cypher map of one row, for `Database.write_rows`."""
    return "{" + ", ".join(f"{name}: ${name}[i]" for name in table if name not in ("source", "target")) + "}"


def count(db: Database, pattern: str) -> int:
    """How many `x` match; instant for one label or one type."""
    return db.read(f"MATCH {pattern} RETURN count(x) AS n")[0]["n"]


def handles(db: Database, pattern: str) -> list[int]:
    """Of each `n` that matches."""
    return db.read(f"MATCH {pattern} RETURN collect(id(n)) AS handles")[0]["handles"]


def in_parts(db: Database, nodes: list[int], query: str, size: int) -> Iterator[dict[str, Any]]:
    """The rows of `query` for `size` of the nodes at a time, which it reads as `$handles`."""
    for start in range(0, len(nodes), size):
        yield from db.read(query, handles=nodes[start : start + size])

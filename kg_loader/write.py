"""Bring the database in line with the tables, writing only what differs and leaving users' additions alone."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from cypher import bulk, schema
from cypher.connection import Database
from cypher.schema import DIGEST, WITHDRAWN, Edge, Node, loaded
from kg_loader.tables import Tables

Changes = dict[str, dict[str, int]]
_PREDICTED = [edge.type for edge in schema.PREDICTED_EDGES]
_DISEASE_SIDE = {"Disease", "Gene", "Pathway", "GOTerm"}


def write_tables(db: Database, tables: Tables) -> Changes:
    """Returns what was added, changed and withdrawn, by table. The graph is left marked incomplete."""
    tables = {name: table.assign(**{DIGEST: _digests(table)}) for name, table in tables.items()}
    hashes = {name: hashlib.sha256(table[DIGEST].to_numpy().tobytes()).hexdigest() for name, table in tables.items()}
    before, sizes = json.loads(db.state().get("tables", "{}")), table_sizes(db)
    stale = {name for name in tables if before.get(name) != [hashes[name], sizes[name]]}

    for statement in (*schema.CONSTRAINTS, *schema.INDEXES):
        db.write(statement)
    db.write("CALL db.awaitIndexes()")
    db.set_state(complete=False, tables=json.dumps({name: before[name] for name in tables.keys() - stale}))
    changes: Changes = {}
    gone: dict[Node, pd.DataFrame] = {}
    handles: dict[str, pd.Series] = {}

    def write_label(node: Node) -> None:
        if node.label in stale:
            changes[node.label], gone[node] = _write_nodes(db, node, tables[node.label], sizes[node.label])
        handles[node.label] = bulk.node_handles(db, node.label)

    def write_types(edges: list[Edge]) -> None:
        for edge in edges:
            changes[edge.type] = _write_edges(db, edge, tables[edge.type], handles)

    # A transaction uses one core. Two lanes that share no node use two, and cannot deadlock.
    lanes: list[list[Edge]] = [[], [], []]
    for edge in schema.LOADED_EDGES:
        if edge.type in stale:
            lanes[(edge.source in _DISEASE_SIDE) + (edge.target in _DISEASE_SIDE)].append(edge)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write_label, schema.NODES))
        list(pool.map(write_types, lanes[::2]))
    write_types(lanes[1])
    for node, rows in gone.items():
        _withdraw(db, node, rows)
    _drop_outdated_predictions(db)
    db.set_state(tables=json.dumps({name: [hashes[name], size] for name, size in table_sizes(db).items()}))
    return {name: changes[name] for name in tables if any(changes.get(name, {}).values())}


def table_sizes(db: Database) -> dict[str, int]:
    """Counts that include users' additions: if one moves between loads, its table is compared again."""
    patterns = {node.label: f"(x:{node.label})" for node in schema.NODES}
    patterns |= {edge.type: f"()-[x:{edge.type}]->()" for edge in schema.LOADED_EDGES}
    return {name: bulk.count(db, pattern) for name, pattern in patterns.items()}


def _digests(table: pd.DataFrame) -> np.ndarray:
    plain = table.assign(**{name: table[name].map(repr) for name in table if table[name].dtype == object})
    return pd.util.hash_pandas_object(plain, index=False).to_numpy().view(np.int64)


def _compare(table: pd.DataFrame, stored: pd.DataFrame, keys: list[str]) -> tuple[pd.DataFrame, ...]:
    """The rows to add, the rows to change (with their `handle`), and the handles to withdraw."""
    copies = stored.duplicated(keys)  # Made by someone who copied an edge with its properties.
    stored = stored[~copies]
    at = (
        stored.set_index(keys).index.get_indexer(table.set_index(keys).index)
        if len(stored)
        else np.full(len(table), -1)
    )
    old, new = stored.iloc[at[at >= 0]], table[at >= 0]
    changed = new.assign(handle=old.handle.to_numpy())[new[DIGEST].to_numpy() != old[DIGEST].to_numpy()]
    return table[at < 0], changed, stored.drop(old.index)[["handle"]]


def _write_nodes(db: Database, node: Node, table: pd.DataFrame, size: int) -> tuple[dict[str, int], pd.DataFrame]:
    label, values = node.label, bulk.properties_of(table)
    added, changed, gone = _compare(table, bulk.read_nodes(db, label, [DIGEST]), ["id"])
    present = added.id.isin(bulk.node_handles(db, label).index if size else [])
    db.write_rows(f"CREATE (:{label} {values})", added[~present], label)
    # Already there: withdrawn earlier, or made by the user, which the flag keeps from ever being deleted.
    db.write_rows(
        f"MATCH (n:{label} {{id: $id[i]}}) SET n.added_by_user = CASE WHEN n:{WITHDRAWN} THEN n.added_by_user "
        f"ELSE true END SET n += {values} REMOVE n:{WITHDRAWN}",
        added[present],
        label,
    )
    db.write_rows(f"MATCH (n) WHERE id(n) = $handle[i] SET n += {values}", changed, label)
    return {"added": len(added), "changed": len(changed), "withdrawn": len(gone)}, gone


def _write_edges(db: Database, edge: Edge, table: pd.DataFrame, handles: dict[str, pd.Series]) -> dict[str, int]:
    table = table.assign(source=table.source.map(handles[edge.source]), target=table.target.map(handles[edge.target]))
    stored = bulk.read_edges(db, edge, handle="id(r)", **{DIGEST: f"r.{DIGEST}"})
    added, changed, gone = _compare(table, stored, ["source", "target"])
    values, this_edge = bulk.properties_of(table), "MATCH ()-[r]->() WHERE id(r) = $handle[i]"
    db.write_rows(f"{this_edge} SET r += {values}", changed, edge.type)
    db.write_rows(f"{this_edge} DELETE r", gone, edge.type)
    bulk.create_edges(db, edge, added)
    return {"added": len(added), "changed": len(changed), "withdrawn": len(gone)}


def _withdraw(db: Database, node: Node, gone: pd.DataFrame) -> None:
    """Delete nodes that no source states any more, unless they carry a user's edge, label or property."""
    db.write_rows(
        f"""MATCH (n) WHERE id(n) = $handle[i]
        CALL {{ WITH n MATCH (n)-[r]-() WHERE type(r) IN $predicted AND r.run_id IS NOT NULL DELETE r }}
        SET n:{WITHDRAWN} REMOVE n.{DIGEST}
        WITH n WHERE NOT EXISTS {{ (n)--() }} AND size(labels(n)) = 2 AND all(key IN keys(n) WHERE key IN $ours)
        DELETE n""",
        gone,
        node.label,
        predicted=_PREDICTED,
        ours=["id", "name", *node.properties],
    )


def _drop_outdated_predictions(db: Database) -> None:
    """Keep the live run true to the new graph."""
    db.write(
        f"""MATCH (reported)-[curated:ASSOCIATED_WITH]->(d) WHERE {loaded("curated")}
        MATCH (reported)-[:ORTHOLOG_OF*0..1]->()-[p:PREDICTED_ASSOCIATION]->(d) WHERE p.run_id IS NOT NULL DELETE p"""
    )
    # One score that is off its residue means that the sequence has changed under all of them.
    db.write(
        """MATCH (protein)-[p:PREDICTED_SITE]->() WHERE p.run_id IS NOT NULL
        WITH protein, collect(p) AS scores, coalesce(protein.sequence, '') AS sequence
        WHERE any(p IN scores WHERE substring(sequence, p.position - 1, 1) <> p.residue)
        FOREACH (p IN scores | DELETE p)"""
    )
    db.write(
        f"""MATCH (protein)-[p:PREDICTED_SITE]->(candidate:CandidateSite) WHERE p.run_id IS NOT NULL
        MATCH (site:Psite {{canonical_id: candidate.id}}) WHERE {loaded("site")}
        CREATE (protein)-[moved:PREDICTED_SITE]->(site) SET moved = properties(p) DELETE p"""
    )
    db.write(f"{schema.UNUSED_CANDIDATES} DELETE c")

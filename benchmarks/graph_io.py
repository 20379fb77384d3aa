"""Write the graph and read it back, beside the usual ways of doing so. Each writer gets a new server.

Run `python -m benchmarks.graph_io SOURCES`.
"""

import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import py2neo
import py2neo.bulk

from cypher import schema
from cypher.connection import BATCH_ROWS
from kg_loader.files import source_files
from kg_loader.readers import read_sources
from kg_loader.tables import build_tables
from kg_loader.write import write_tables
from ml.graph import EDGE_COLUMNS, NODE_COLUMNS, read_graph
from phoskg import PhosKG


@contextmanager
def new_home():
    with tempfile.TemporaryDirectory() as home:
        kg = PhosKG(home=home, NEO4J_URI=None)
        try:
            with kg.database() as db:
                for statement in (*schema.CONSTRAINTS, *schema.INDEXES):
                    db.write(statement)
                yield kg, db
        finally:
            kg.server.stop()


def timed(title, action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    print(f"{title}: {(seconds := time.perf_counter() - start):.1f} s", flush=True)
    return seconds


def batches(table):
    for start in range(0, len(table), BATCH_ROWS):
        part = table.iloc[start : start + BATCH_ROWS]
        yield part.astype(object).where(part.notna(), None).to_dict("records")


def write_with_py2neo(kg, tables):
    """By its `create_` calls, which are faster than its `merge_` ones."""
    login = kg.server.login()
    graph = py2neo.Graph(login.uri, auth=(login.username, login.password))
    for node in schema.NODES:
        for rows in batches(tables[node.label]):
            py2neo.bulk.create_nodes(graph.auto(), rows, labels={node.label})
    for edge in schema.LOADED_EDGES:
        for rows in batches(tables[edge.type]):
            triples = [(ends[0], row, ends[1]) for row in rows for ends in [(row.pop("source"), row.pop("target"))]]
            py2neo.bulk.create_relationships(graph.auto(), triples, edge.type, (edge.source, "id"), (edge.target, "id"))


def write_with_merge(db, tables):
    for node in schema.NODES:
        for rows in batches(tables[node.label]):
            db.write(f"UNWIND $rows AS row MERGE (n:{node.label} {{id: row.id}}) SET n += row", rows=rows)
    for edge in schema.LOADED_EDGES:
        ends = f"MATCH (a:{edge.source} {{id: row[0]}}), (b:{edge.target} {{id: row[1]}})"
        for rows in batches(tables[edge.type]):
            rows = [[row.pop("source"), row.pop("target"), row] for row in rows]
            db.write(f"UNWIND $rows AS row {ends} MERGE (a)-[r:{edge.type}]->(b) SET r += row[2]", rows=rows)


def read_with_a_loop(db):
    rows = {}
    with db.driver.session(database=db.name) as session:
        for node in schema.NODES:
            cells = ", ".join(f"n.{name}" for name in ["id", "name", *NODE_COLUMNS.get(node.label, [])])
            records = list(session.run(f"MATCH (n:{node.label}) RETURN {cells} ORDER BY n.id"))
            rows[node.label] = {record[0]: row for row, record in enumerate(records)}
        for edge in schema.LOADED_EDGES:
            cells = ", ".join(["a.id", "b.id", *(f"r.{name}" for name in EDGE_COLUMNS.get(edge.type, []))])
            result = session.run(f"MATCH (a:{edge.source})-[r:{edge.type}]->(b:{edge.target}) RETURN {cells}")
            [(rows[edge.source][a], rows[edge.target][b], rest) for a, b, *rest in result]


if __name__ == "__main__":
    sources = Path(sys.argv[1])
    tables = build_tables(read_sources(source_files(sources))[0])
    with new_home() as (kg, db):
        ours = timed("write, PhosKG", write_tables, db, tables)
        db.set_state(complete=True, synthetic=False)
        reads = [
            min(timed(f"read, {way.__name__}", way, db) for _ in range(2)) for way in (read_graph, read_with_a_loop)
        ]
    with new_home() as (kg, db):
        rivals = [timed("write, py2neo", write_with_py2neo, kg, tables)]
    with new_home() as (kg, db):
        rivals.append(timed("write, UNWIND MERGE", write_with_merge, db, tables))
    print(f"ratio: write {min(rivals) / ours:.1f}x, read {reads[1] / reads[0]:.1f}x")

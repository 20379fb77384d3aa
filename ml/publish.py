"""Put a run's predictions into the graph, so that readers see all of them or none.

A run is too large for one transaction. Its edges are written under its `run_id` while it is not current, one small
transaction makes it current, and only then are the old run's edges deleted.
"""

import json
from pathlib import Path

import pandas as pd

from cypher import bulk, schema
from cypher.atomic import write_whole
from cypher.connection import Database
from cypher.errors import PhosKGError
from ml.runs import LIVE, Run


def publish(db: Database, run: Run, keep_previous: bool = False) -> dict[str, int]:
    """Returns the number of edges by type. `keep_previous` leaves the run's way back as it was, for a rollback."""
    if db.require_complete()["synthetic"] != run.record["synthetic"]:
        raise PhosKGError(f"Only one of run {run.id} and this graph is synthetic. Train on the graph as it is now.")
    if (db.live_run() or {}).get("id") != run.id:
        db.write(
            "MERGE (r:Run {id: $id}) SET r += $values, r.name = $id, r.current = false, r.has_edges = true",
            id=run.id,
            values={name: run.record[name] for name in ("created", "fingerprint", "synthetic", "sources")}
            | {"model": run.settings.model, "metrics": json.dumps(run.record["metrics"])},
        )
        sites = bulk.read_nodes(db, "Psite", ["canonical_id"])
        _write_associations(db, run, sites)
        if run.predictions("graphphos").exists():
            _write_site_scores(db, run, sites)
        db.write(
            """MATCH (new:Run {id: $id}) OPTIONAL MATCH (old:Run {current: true, has_edges: true})
            SET old.current = false, new.current = true,
                new.previous = CASE WHEN $keep_previous THEN new.previous ELSE old.id END""",
            id=run.id,
            keep_previous=keep_previous,
        )
        sweep(db, run.folder.parent)
    query = "MATCH ()-[r:{} {{run_id: $id}}]->() RETURN count(r) AS n"
    return {edge.type: db.read(query.format(edge.type), id=run.id)[0]["n"] for edge in schema.PREDICTED_EDGES}


def sweep(db: Database, root: Path) -> None:
    """Finish what a publish leaves, killed or not: note the live run in its folder, and delete the others' edges."""
    live, pointer = (db.live_run() or {}).get("id"), root / LIVE
    if live and (root / live).is_dir() and not (pointer.exists() and pointer.read_text() == live):
        Run.open(root / live).set_verdict(True, "It was published.")
        write_whole(pointer, live)
    for row in db.read("MATCH (r:Run {current: false, has_edges: true}) RETURN r.id AS id"):
        for edge in schema.PREDICTED_EDGES:
            db.write_unbounded(f"MATCH ()-[r:{edge.type} {{run_id: $id}}]->()", "r", "DELETE r", id=row["id"])
        db.write_unbounded(schema.UNUSED_CANDIDATES, "c", "DELETE c")
        db.write("MATCH (r:Run {id: $id}) SET r.has_edges = false", id=row["id"])


def _handles(nodes: pd.DataFrame, key: str = "id") -> pd.Series:
    return nodes.dropna(subset=key).drop_duplicates(key).set_index(key).handle


def _write_associations(db: Database, run: Run, sites: pd.DataFrame) -> None:
    """The graph may have changed since training: pairs that are now curated, or lost an end, are left out."""
    table = pd.read_parquet(run.predictions(run.settings.model), dtype_backend="pyarrow")
    table["source"] = table.pop("site").map(_handles(sites))
    table["target"] = table.pop("disease").map(_handles(bulk.read_nodes(db, "Disease", [])))
    curated = bulk.read_edges(db, schema.ASSOCIATION)
    ends = table.set_index(["source", "target"]).index
    _create(db, schema.PREDICTED_ASSOCIATION, table[~ends.isin(curated.set_index(["source", "target"]).index)], run)


def _write_site_scores(db: Database, run: Run, sites: pd.DataFrame) -> None:
    """Every known site of a scored protein, and its best few other residues as candidates."""
    table = pd.read_parquet(run.predictions("graphphos"))
    proteins = bulk.read_nodes(db, "Protein", ["gene", "sequence"]).set_index("id").reindex(table.protein)
    label = table.residue + table.position.astype(str)
    table["id"], table["name"] = table.protein + "_" + label, proteins.gene.fillna("").to_numpy() + " " + label
    table["source"], table["target"] = proteins.handle.to_numpy(), table.id.map(_handles(sites, "canonical_id"))
    # A sequence that changed since training would put every score on another residue.
    table["fits"] = [
        str(text)[at - 1 : at] == letter for text, at, letter in zip(proteins.sequence, table.position, table.residue)
    ]
    table = table[table.groupby("protein").fits.transform("all")]

    candidates = table[table.target.isna()].sort_values("score", ascending=False, kind="stable")
    candidates = candidates.groupby("protein").head(run.settings.top_per_protein)
    merge = f"MERGE (c:CandidateSite {{id: $id[i]}}) ON CREATE SET c.name = trim($name[i]), c.{schema.DIGEST} = 0"
    db.write_rows(merge, candidates[["id", "name"]], "candidates")
    candidates = candidates.assign(target=candidates.id.map(bulk.node_handles(db, "CandidateSite")))
    _create(db, schema.PREDICTED_SITE, pd.concat([table, candidates]), run)


def _create(db: Database, edge: schema.Edge, table: pd.DataFrame, run: Run) -> None:
    table = table.dropna(subset=["source", "target"]).astype({"source": int, "target": int}).assign(run_id=run.id)
    bulk.create_edges(db, edge, table[["source", "target", *edge.properties]])

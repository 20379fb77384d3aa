"""A home in one ZIP file: the whole database, the runs and the record of retraining."""

import json
import shutil
import zlib
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from cypher import bulk, schema
from cypher.atomic import replacing
from cypher.connection import Database
from cypher.dump import dump, undump
from cypher.errors import PhosKGError
from cypher.migrations import migrate
from cypher.progress import track
from ml import runs
from phoskg.history import HISTORY

FORMATS = {"backup": 1, "database": schema.FORMAT_VERSION, "runs": runs.FORMAT_VERSION}
MANIFEST, GRAPH = "phoskg-backup.json", "graph.jsonl"


def save_backup(db: Database, home: Path, out: Path) -> None:
    db.require_restored()
    files = [
        path for path in (*home.glob("runs/[!.]*/**/*"), home / "runs" / runs.LIVE, home / HISTORY) if path.is_file()
    ]
    with replacing(out) as pending, ZipFile(pending, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(MANIFEST, json.dumps(FORMATS))
        with archive.open(GRAPH, "w", force_zip64=True) as stream:
            for line in track(dump(db), "graph"):
                stream.write(line.encode())
        for path in files:
            archive.write(path, path.relative_to(home))


def check_backup(path: Path) -> None:
    """All of it is read before anything is replaced."""
    try:
        with ZipFile(path) as archive:
            formats, damaged = json.loads(archive.read(MANIFEST)), archive.testzip()
            archive.getinfo(GRAPH)
    except (BadZipFile, KeyError, ValueError, EOFError, zlib.error) as error:
        raise PhosKGError(f"{path} is no whole PhosKG backup. Give a file from `phoskg db backup`.") from error
    if damaged:
        raise PhosKGError(f"{path} is damaged in {damaged}. Give another backup.")
    if any(version > FORMATS.get(part, 0) for part, version in formats.items()):
        raise PhosKGError(f"{path} is from a newer PhosKG. Upgrade PhosKG.")


def restore_backup(db: Database, home: Path, path: Path, overwrite: bool, own_server: bool) -> None:
    if not overwrite and (bulk.count(db, "(x)") or any(home.glob("runs/[!.]*"))):
        raise PhosKGError("This home has a graph or runs already. Restore into a new home, or pass --overwrite.")
    if own_server and not db.state().get("restoring") and _holds_others_data(db):
        raise PhosKGError(
            "Your server holds nodes or edges that PhosKG did not write, and it never deletes those. "
            "Restore into an empty database."
        )
    staging = home / ".restoring"
    shutil.rmtree(staging, ignore_errors=True)
    (staging / "runs").mkdir(parents=True)
    with ZipFile(path) as archive:
        archive.extractall(staging, set(archive.namelist()) - {MANIFEST, GRAPH})
        db.set_state(complete=False, restoring=True)
        db.write("MATCH (r:Run {current: true}) SET r.current = false")
        db.write_unbounded("MATCH ()-[r]->()", "r", "DELETE r")
        db.write_unbounded("MATCH (n) WHERE NOT (n:PhosKG AND n.restoring IS NOT NULL)", "n", "DELETE n")
        shutil.rmtree(home / "runs", ignore_errors=True)
        (home / HISTORY).unlink(missing_ok=True)
        for each in {staging / "runs", *staging.glob(HISTORY)}:
            each.rename(home / each.name)
        with archive.open(GRAPH) as stream:
            undump(db, track(stream, "graph"))
    shutil.rmtree(staging)
    migrate(db)


def _holds_others_data(db: Database) -> bool:
    our_node = f"{schema.loaded('n')} OR n:PhosKG OR n:Run AND n.has_edges IS NOT NULL"
    our_edge = f"{schema.loaded('r')} OR type(r) IN $predicted AND r.run_id IS NOT NULL"
    return db.read(
        f"RETURN EXISTS {{ (n) WHERE NOT ({our_node}) }} OR EXISTS {{ ()-[r]->() WHERE NOT ({our_edge}) }} AS found",
        predicted=[edge.type for edge in schema.PREDICTED_EDGES],
    )[0]["found"]

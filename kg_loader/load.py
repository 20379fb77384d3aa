"""A load from end to end: read the sources, check them against the last load, write, and report."""

import hashlib
import json
from collections import Counter
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from cypher import schema
from cypher.connection import Database
from cypher.errors import PhosKGError
from cypher.progress import stage
from kg_loader.files import source_files
from kg_loader.readers import LAYOUTS, read_sources
from kg_loader.tables import Tables, build_tables
from kg_loader.write import table_sizes, write_tables

SHRINK_LIMIT = 0.8
SYNTHETIC_MARK = "SYNTHETIC"
RELEASES_FILE = ".releases.json"

Report = dict[str, Any]


def load(db: Database | None, folder: Path, allow_shrink: bool = False) -> Report:
    """Without a database this is a dry run."""
    files = source_files(folder)
    if not db:
        return _prepare(folder, files)[1]
    state, inputs, place = db.require_restored(), _fingerprint(files), str(folder.resolve())
    last = json.loads(state.get("report", "{}"))
    sizes = {name: size for name, (_, size) in json.loads(state.get("tables", "{}")).items()}
    if state.get("complete") and state["inputs"] == inputs and sizes == table_sizes(db):
        if state.get("folder") != place:
            db.set_state(folder=place)
        return last | {"changes": {}}

    tables, report = _prepare(folder, files)
    if last and not allow_shrink:
        _refuse_shrinking(last, report)
    with stage("Writing the graph"):
        report["changes"] = write_tables(db, tables)
    db.set_state(
        complete=True,
        inputs=inputs,
        folder=place,
        report=json.dumps(report),
        synthetic=report["synthetic"],
        loaded_at=datetime.now(UTC).isoformat(timespec="seconds"),
    )
    return report


def load_tables(folder: Path) -> Tables:
    return _prepare(folder, source_files(folder))[0]


def _prepare(folder: Path, files: dict[str, Path]) -> tuple[Tables, Report]:
    with stage("Reading sources"):
        facts, reports, unclaimed = read_sources({name: files[name] for name in files if name != SYNTHETIC_MARK})
    if all(file.kind == "structure" for file in reports):
        raise PhosKGError(
            f"{folder} holds no table that PhosKG reads. `phoskg fetch {folder}` downloads the open ones."
        )
    with stage("Building nodes and edges"):
        tables = build_tables(facts)
    releases = json.loads((folder / RELEASES_FILE).read_text()) if (folder / RELEASES_FILE).exists() else {}
    for file in reports:  # `fetch` stamps an archive, not its members.
        file.release = file.release or releases.get(file.path) or releases.get(file.path.rpartition("/")[0])
    kinds = {file.kind for file in reports if file.loaded}
    matches = sorted(facts.disease_matches.items(), key=lambda item: (item[0][0], item[1].id is None))
    return tables, {
        "nodes": {node.label: len(tables[node.label]) for node in schema.NODES},
        "edges": {edge.type: len(tables[edge.type]) for edge in schema.LOADED_EDGES},
        "files": [asdict(file) for file in reports],
        "diseases": {name: match.id for (name, _), match in matches},
        "candidates": {
            name: {id: facts.terms[id].name for id in match.candidates if id in facts.terms}
            for (name, _), match in matches
            if match.candidates
        },
        "unclaimed": unclaimed,
        "missing": {each.kind: each.if_missing for each in LAYOUTS if each.if_missing and each.kind not in kinds},
        "synthetic": SYNTHETIC_MARK in files,
    }


def _fingerprint(files: dict[str, Path]) -> str:
    """Of the sources and of the code that reads them, so that an upgrade loads afresh."""
    package = Path(__file__).parent
    code = [Path(schema.__file__), *sorted(package.rglob("*.py")), *package.glob("*.tsv")]
    total = hashlib.sha256()
    for name, path in [*files.items(), *((path.name, path) for path in code)]:
        try:
            with path.open("rb") as stream:
                total.update(name.encode() + hashlib.file_digest(stream, "sha256").digest())
        except OSError as error:
            raise PhosKGError(f"{name} cannot be read: {error.strerror}. Mend it or take it out.") from error
    return total.hexdigest()


def _refuse_shrinking(last: Report, report: Report) -> None:
    before, now = _rows_by_source(last), _rows_by_source(report)
    lost = [
        f"{source} has {now[source]:,} usable rows, down from {rows:,}" if now[source] else f"{source} is missing"
        for source, rows in before.items()
        if rows and now[source] <= rows * SHRINK_LIMIT
    ]
    if lost:
        raise PhosKGError(
            f"Since the last load, {'; '.join(lost)}. Nothing was changed. Restore the files, or confirm with "
            "--allow-shrink."
        )


def _rows_by_source(report: Report) -> Counter[str]:
    rows: Counter[str] = Counter()
    for file in report["files"]:
        own = file["kind"].startswith("your ")
        rows[f"{file['kind']} ({file['source']})" if own else file["kind"]] += file["loaded"]
    return rows

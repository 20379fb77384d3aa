"""The public API. The command line and the dashboard call nothing else.

Heavy libraries are imported by the methods that need them, so that queries and pages never load torch.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from cypher.connection import Database, Login, Row, connect
from cypher.errors import PhosKGError
from cypher.progress import say, stage
from cypher.server import EmbeddedServer
from ml.runs import Run, list_runs
from phoskg.querying import run_query
from phoskg.settings import read_settings

if TYPE_CHECKING:
    import pandas as pd
    from torch_geometric.data import HeteroData

    from ml.cache import EmbeddingCache


class PhosKG:
    """One home: its graph and its runs. Keyword arguments are settings, and win over the environment."""

    def __init__(self, **settings: Any) -> None:
        self.settings = options = read_settings(**settings)
        self.server = EmbeddedServer(
            options.home / "neo4j", options.cache, options.maven_url, options.heap_mb, options.page_cache_mb
        )
        self._runs = options.home / "runs"

    def fetch(self, folder: Path | str, structures: bool = True) -> None:
        """Download the open sources into `folder`."""
        from kg_loader.fetch import Providers, fetch

        options = self.settings
        providers = Providers(options.ptmd_url, options.ctd_url, options.uniprot_url, options.alphafold_url)
        fetch(Path(folder), providers, structures)

    def load(self, sources: Path | str, dry_run: bool = False, allow_shrink: bool = False) -> dict[str, Any]:
        """Make the graph what the files in `sources` say, and report what became of every row."""
        from kg_loader.files import source_files
        from kg_loader.load import load

        source_files(Path(sources))  # A wrong path fails before a server starts.
        if dry_run:
            return load(None, Path(sources))
        with self._exclusive() as db:
            return load(db, Path(sources), allow_shrink)

    def export(self, out: Path | str | None = None) -> "HeteroData":
        """The graph with features and ids, saved to `out` if given."""
        if out and (Path(out).is_dir() or not Path(out).parent.is_dir()):
            raise PhosKGError(f"Cannot write {out}. Name a file in a folder that exists.")
        with self._exclusive() as db:
            data = self._export(db)
        if out:
            from ml.export import save_export

            save_export(data, Path(out))
        return data

    def train(self) -> Run:
        """Train both models on the graph as it is. The run goes live only when published."""
        with self._exclusive() as db:
            data = self._export(db)
            from ml.train import train

            with self._embeddings() as cache:
                return train(data, self.settings.training, self._runs, cache)

    def predict(self, run_id: str) -> "dict[str, pd.DataFrame]":
        """Reload a run's weights, and score the graph as it is now."""
        from ml.train import predict

        run = Run.open(self._runs / run_id)
        with self._exclusive() as db, self._embeddings() as cache:
            return predict(run, self._export(db, run.settings.text_encoder), cache, self.settings.device)

    def publish(self, run_id: str) -> dict[str, int]:
        """Make a run the live one, and return its number of edges by type."""
        from ml.publish import publish

        run = Run.open(self._runs / run_id)
        with self._exclusive() as db, stage("Publishing"):
            return publish(db, run)

    def rollback(self) -> str:
        """Go back to the run that the live one replaced, and return its id."""
        from ml.publish import publish

        with self._exclusive() as db:
            if not (previous := (db.live_run() or {}).get("previous")):
                raise PhosKGError("No earlier run was live. `phoskg runs` lists what can be published.")
            with stage("Publishing"):
                publish(db, Run.open(self._runs / previous), keep_previous=True)
        return previous

    def runs(self) -> list[dict[str, Any]]:
        """Each run's record, oldest first, with `live` added."""
        live = self.status()["run"] or {}
        return [run.record | {"live": run.id == live.get("id")} for run in list_runs(self._runs)]

    def query(self, query: str, /, **parameters: Any) -> "pd.DataFrame":
        """Run a named query, or read-only Cypher."""
        import pandas as pd

        columns, rows = self.query_rows(query, parameters)
        return pd.DataFrame(rows, columns=columns)

    def query_rows(self, query: str, parameters: Row) -> tuple[list[str], list[Row]]:
        """As `query`, but as column names and plain rows."""
        with self.database() as db:
            return run_query(db, query, parameters, self.settings.query_seconds)

    def status(self) -> dict[str, Any]:
        """`complete`, `synthetic`, `loaded_at`, the last load's `report`, and the live `run` with its metrics."""
        with self.database() as db:
            state, run = db.state(), db.live_run()
        return {
            **{name: state.get(name) for name in ("complete", "synthetic", "loaded_at")},
            "report": json.loads(state.get("report", "null")),
            "run": run and run | {"metrics": json.loads(run["metrics"])},
        }

    @contextmanager
    def database(self) -> Iterator[Database]:
        """A connection to the user's own server, or to the embedded one, which starts if need be."""
        options = self.settings
        if options.neo4j_uri:
            password = options.neo4j_password.get_secret_value() if options.neo4j_password else ""
            login = Login(options.neo4j_uri, options.neo4j_username, password, options.neo4j_database)
        else:
            login = self.server.start()
        with connect(login) as db:
            yield db

    @contextmanager
    def _exclusive(self) -> Iterator[Database]:
        """One job at a time in a home; each first sweeps up after a killed one."""
        from ml.publish import sweep

        self.settings.home.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.settings.home / ".lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            say("Waiting for another PhosKG command in this home to finish ...")
            lock.acquire()
        try:
            with self.database() as db:
                db.state()  # Refuses a newer format before anything is touched.
                sweep(db)
                yield db
        finally:
            lock.release()

    @contextmanager
    def _embeddings(self) -> Iterator["EmbeddingCache"]:
        from ml.cache import EmbeddingCache

        cache = EmbeddingCache(self.settings.cache / "embeddings", int(self.settings.cache_gb * 2**30))
        yield cache
        cache.trim()

    def _export(self, db: Database, text_encoder: str | None = None) -> "HeteroData":
        db.require_complete()
        with stage("Exporting"), self._embeddings() as cache:
            from ml.device import choose_device
            from ml.encoders import TextEncoder
            from ml.export import export

            name = text_encoder or self.settings.text_encoder
            return export(db, TextEncoder(name, choose_device(self.settings.device), cache))

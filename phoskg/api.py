"""The public API. The command line and the dashboard call nothing else.

Heavy libraries are imported by the methods that need them, so that queries and pages never load torch.
"""

import json
from collections.abc import Iterator, Sequence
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
    from ml.encoders import TextEncoder
    from ml.graph import Graph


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
        from phoskg.output import check_writable

        if out:
            check_writable(Path(out))
        with self._exclusive() as db:
            graph = _read_graph(db)
        with stage("Encoding names"), self._text_encoder() as encode:
            from ml.export import save_export, to_hetero_data

            data = to_hetero_data(graph, encode)
        if out:
            save_export(data, Path(out))
        return data

    def train(self) -> Run:
        """Train both models on the graph as it is. The run goes live only when published."""
        with self._exclusive() as db, self._embeddings() as cache:
            graph = _read_graph(db)
            from ml.train import train

            return train(graph, self.settings.training, self._runs, cache)

    def predict(self, run_id: str) -> "dict[str, pd.DataFrame]":
        """Reload a run's weights, and score the graph as it is now."""
        from ml.train import predict

        run = Run.open(self._runs / run_id)
        with self._exclusive() as db, self._embeddings() as cache:
            return predict(run, _read_graph(db), cache, self.settings.device)

    def evaluate(
        self,
        protocols: Sequence[str] = ("papers", "genes"),
        models: Sequence[str] = (),
        out: Path | str | None = None,
        benchmarks: Path | str | None = None,
        earlier: Path | str | None = None,
        folds: int = 10,
    ) -> dict[str, Any]:
        """Judge `models` beside the baselines. The report is also saved as JSON and HTML in the folder `out`."""
        from kg_loader.site_index import SiteIndex
        from phoskg.evaluation import gather_inputs, run_protocols, save_report

        if out:
            Path(out).mkdir(parents=True, exist_ok=True)
        with self._exclusive() as db:
            graph, index = _read_graph(db), SiteIndex(db)
        inputs = gather_inputs(graph, index, *(Path(folder) if folder else None for folder in (benchmarks, earlier)))
        with self._text_encoder() as encode:
            chosen = list(models) or [self.settings.model]
            report = run_protocols(list(protocols), chosen, inputs, self.settings.training, encode, folds)
        if out:
            save_report(report, Path(out))
        return report

    def score_pairs(self, train: Path | str, pairs: Path | str, model: str | None = None) -> "pd.DataFrame":
        """Train on the pairs in `train` alone, with the graph's own associations hidden, and score `pairs`."""
        from kg_loader.site_index import SiteIndex
        from phoskg.evaluation import score_table

        with self._exclusive() as db:
            graph, index = _read_graph(db), SiteIndex(db)
        with self._text_encoder() as encode:
            model = model or self.settings.model
            return score_table(graph, index, Path(train), Path(pairs), model, self.settings.training, encode)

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

    @contextmanager
    def _text_encoder(self) -> Iterator["TextEncoder"]:
        from ml.device import choose_device
        from ml.encoders import TextEncoder

        with self._embeddings() as cache:
            yield TextEncoder(self.settings.text_encoder, choose_device(self.settings.device), cache)


def _read_graph(db: Database) -> "Graph":
    from ml.graph import read_graph

    db.require_complete()
    with stage("Reading the graph"):
        return read_graph(db)

"""A home: its settings, its database and its runs."""

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from filelock import FileLock, Timeout

from cypher.connection import Database, Login, connect
from cypher.errors import PhosKGError, Unavailable
from cypher.migrations import migrate
from cypher.progress import say
from cypher.server import EmbeddedServer
from ml.runs import Run, list_runs
from phoskg.querying import NO_RUN
from phoskg.settings import read_settings

if TYPE_CHECKING:
    from kg_loader.site_index import SiteIndex
    from ml.cache import EmbeddingCache

T = TypeVar("T")


class Home:
    def __init__(self, **settings: Any) -> None:
        self.settings = options = read_settings(**settings)
        self.server = EmbeddedServer(
            options.home / "neo4j", options.cache, options.maven_url, options.heap_mb, options.page_cache_mb
        )
        self._runs = options.home / "runs"
        self._lock = FileLock(options.home / ".lock")
        self._index: tuple[str, SiteIndex] | None = None

    def status(self) -> dict[str, Any]:
        """`complete`, `synthetic`, `loaded_at`, the last load's `report`, and the live `run` with its metrics."""
        return self._reading(self._status)

    def _status(self) -> dict[str, Any]:
        with self.database() as db:
            state, run = db.state(), db.live_run()
        return {
            **{name: state.get(name) for name in ("complete", "synthetic", "loaded_at")},
            "report": json.loads(state.get("report", "null")),
            "run": run and run | {"metrics": json.loads(run["metrics"])},
        }

    def runs(self) -> list[dict[str, Any]]:
        """Each run's record, oldest first, with `live` added, and `refused`: the reason, if it was."""
        live = self.status()["run"] or {}
        return [
            run.record | {"live": run.id == live.get("id"), "refused": run.refusal} for run in list_runs(self._runs)
        ]

    def login(self) -> Login:
        """Of the user's own server, or of the embedded one, which starts if need be."""
        options = self.settings
        if not options.neo4j_uri:
            return self.server.start()
        password = options.neo4j_password.get_secret_value() if options.neo4j_password else ""
        return Login(options.neo4j_uri, options.neo4j_username, password, options.neo4j_database)

    def database(self) -> AbstractContextManager[Database]:
        return connect(self.login())

    def _live_run(self, db: Database) -> Run:
        if not (run := self._live_run_if_any(db)):
            raise PhosKGError(NO_RUN)
        return run

    def _live_run_if_any(self, db: Database) -> Run | None:
        return Run.open(self._runs / live["id"]) if (live := db.live_run()) else None

    def _site_index(self) -> "SiteIndex":
        from kg_loader.site_index import SiteIndex

        with self.database() as db:
            state = db.require_complete()
            if not self._index or self._index[0] != state["tables"]:
                self._index = state["tables"], SiteIndex(db)
        return self._index[1]

    @contextmanager
    def _exclusive(self) -> Iterator[Database]:
        """One job at a time in a home; each first sweeps up after a killed one."""
        from ml.publish import sweep

        self.settings.home.mkdir(parents=True, exist_ok=True)
        lock = self._lock
        outermost = not lock.is_locked
        try:
            lock.acquire(blocking=False)
        except Timeout:
            say("Waiting for another PhosKG command in this home to finish ...")
            lock.acquire()
        try:
            if outermost:
                self._revive()
            with self.database() as db:
                if outermost:
                    db.await_earlier_writes()
                    migrate(db)  # Which refuses a newer format before anything is touched.
                    sweep(db, self._runs)
                yield db
        finally:
            lock.release()

    def _revive(self) -> None:
        if not self.settings.neo4j_uri:
            self.server.revive()

    def _reading(self, read: Callable[[], T]) -> T:
        """Once more if the server was lost, since the embedded one comes back by itself."""
        try:
            return read()
        except Unavailable:
            self._revive()
            return read()

    @contextmanager
    def _embeddings(self) -> Iterator["EmbeddingCache"]:
        from ml.cache import EmbeddingCache

        cache = EmbeddingCache(self.settings.cache / "embeddings", int(self.settings.cache_gb * 2**30))
        yield cache
        cache.trim()

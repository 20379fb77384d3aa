"""One connection to Neo4j, with the few ways in which PhosKG reads and writes."""

import atexit
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import neo4j

from cypher import schema
from cypher.errors import PhosKGError, Unavailable
from cypher.progress import track

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]
BATCH_ROWS = 10_000
RESERVE_BYTES = 32 * 2**20  # A write that meets a full disk can stop Neo4j's reads too.
_STOPPED = "TransactionStartFailed|TransactionCommitFailed|DatabaseUnavailable|ReadOnly|critical error|No space left"


@dataclass(frozen=True)
class Login:
    uri: str
    username: str
    password: str = field(repr=False)
    database: str | None = None
    folder: Path | None = None  # Of the server's files, if they are on this machine.

    def has_room(self) -> bool:
        return not self.folder or shutil.disk_usage(self.folder).free >= RESERVE_BYTES


class Database:
    def __init__(self, driver: neo4j.Driver, login: Login) -> None:
        self.driver, self.login, self.name = driver, login, login.database
        # Without these, a cluster may answer a read from before the last write.
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()

    def _session(self, mode: str = neo4j.WRITE_ACCESS) -> neo4j.Session:
        return self.driver.session(database=self.name, default_access_mode=mode, bookmark_manager=self._bookmarks)

    def read(self, query: str, /, **parameters: Any) -> list[Row]:
        return self.read_table(query, parameters)[1]

    def read_table(
        self, query: str, parameters: Row, timeout: float | None = None, limit: int | None = None
    ) -> tuple[list[str], list[Row]]:
        """Column names and rows, in the server's READ mode, which refuses writes."""
        with self._session(neo4j.READ_ACCESS) as session:
            result = session.run(neo4j.Query(query, timeout=timeout), parameters)
            columns = list(result.keys())
            return columns, [dict(zip(columns, record)) for record in islice(result, limit)]

    def explain(self, query: str, parameters: Row) -> neo4j.ResultSummary:
        """The server's plan for a query, which is not run."""
        with self._session(neo4j.READ_ACCESS) as session:
            return session.run(f"EXPLAIN {query}", parameters).consume()

    def write(self, query: str, /, **parameters: Any) -> list[Row]:
        """One transaction, retried if it deadlocks."""
        self._require_room()
        result = self.driver.execute_query(
            self._marked(query), parameters, database_=self.name, bookmark_manager_=self._bookmarks
        )
        return [dict(record) for record in result.records]

    def write_rows(self, query: str, rows: "pd.DataFrame", title: str, /, **parameters: Any) -> None:
        """Run `query` for each row, in batches. It reads a row's cells as `$column[i]`.

        Columns travel as flat lists, which both ends handle far faster than a map for each row.
        """
        import pyarrow

        for start in track(range(0, len(rows), BATCH_ROWS), title):
            batch = rows.iloc[start : start + BATCH_ROWS]
            columns = {name: pyarrow.array(cells, from_pandas=True).to_pylist() for name, cells in batch.items()}
            self.write(f"UNWIND range(0, $last) AS i {query}", last=len(batch) - 1, **columns, **parameters)

    def write_unbounded(self, match: str, variable: str, action: str, /, **parameters: Any) -> None:
        """Apply `action` to more matches than fit in one transaction."""
        self._require_room()
        query = f"{match} CALL {{ WITH {variable} {action} }} IN TRANSACTIONS OF {BATCH_ROWS} ROWS"
        with self._session() as session:
            session.run(self._marked(query), parameters).consume()

    def await_earlier_writes(self) -> None:
        """The server may still be at work on the last write of a command that was killed."""
        query = "SHOW TRANSACTIONS YIELD metaData WHERE metaData.phoskg_write = $name RETURN 1"
        while self.read(query, name=self.name or ""):
            time.sleep(0.1)

    def _marked(self, query: str) -> neo4j.Query:
        return neo4j.Query(query, metadata={"phoskg_write": self.name or ""})

    def try_writing(self) -> None:
        """Raises if the server has gone read-only. Nothing is changed."""
        with self._session() as session:
            session.run("CREATE (n:PhosKG) DELETE n").consume()

    def _require_room(self) -> None:
        if not self.login.has_room():
            raise Unavailable(f"The disk of {self.login.folder} is full. Free some space, and run the command again.")

    def state(self) -> Row:
        """The properties of the `PhosKG` node; empty before the first load."""
        rows = self.read("MATCH (g:PhosKG {id: 'graph'}) RETURN properties(g) AS state")
        state = rows[0]["state"] if rows else {}
        if state.get("format", 0) > schema.FORMAT_VERSION:
            raise PhosKGError(f"This database has format {state['format']}, from a newer PhosKG. Upgrade PhosKG.")
        return state

    def set_state(self, **values: Any) -> None:
        self.write(
            "MERGE (g:PhosKG {id: 'graph'}) SET g += $values, g.name = 'PhosKG', g.format = $format",
            values=values,
            format=schema.FORMAT_VERSION,
        )

    def live_run(self) -> Row | None:
        rows = self.read("MATCH (r:Run {current: true, has_edges: true}) RETURN properties(r) AS run")
        return rows[0]["run"] if rows else None

    def require_restored(self) -> Row:
        """The state, unless a restore is half done."""
        if (state := self.state()).get("restoring"):
            raise PhosKGError("A restore has not finished. Run `phoskg db restore FILE --overwrite`.")
        return state

    def require_complete(self) -> Row:
        state = self.require_restored()
        if not state.get("complete"):
            cause = "The last load has not finished" if state else "The graph is empty"
            raise PhosKGError(f"{cause}. Run `phoskg load --sources DIR`.")
        return state


@cache
def _driver(login: Login) -> neo4j.Driver:
    """Kept, since logging in takes longer than most queries."""
    driver = neo4j.GraphDatabase.driver(
        login.uri,
        auth=(login.username, login.password),
        notifications_min_severity="OFF",
        telemetry_disabled=True,
        connection_timeout=10,
        liveness_check_timeout=1,
    )
    atexit.register(driver.close)
    return driver


@contextmanager
def connect(login: Login) -> Iterator[Database]:
    try:
        yield Database(_driver(login), login)
    except neo4j.exceptions.AuthError as error:
        raise PhosKGError(
            f"Neo4j at {login.uri} refused the login. Check NEO4J_USERNAME and NEO4J_PASSWORD."
        ) from error
    except (neo4j.exceptions.DriverError, neo4j.exceptions.ConfigurationError) as error:
        raise Unavailable(f"No connection to Neo4j at {login.uri}: {error}. See `phoskg db status`.") from error
    except neo4j.exceptions.Neo4jError as error:
        if re.search(_STOPPED, f"{error.code} {error.message}"):
            raise Unavailable(
                f"Neo4j cannot go on: {error.message} If its disk was full, free some space. PhosKG restarts the "
                "embedded server by itself; a server of your own needs a restart."
            ) from error
        raise PhosKGError(f"Neo4j refused: {error.message}") from error

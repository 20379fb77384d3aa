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
from cypher.library import named_queries
from cypher.progress import say, stage
from cypher.server import EmbeddedServer
from kg_loader.sitelists.notation import parse_sites
from ml.runs import Run, last_published, list_runs
from phoskg.lookup import NotFound, find_disease, find_node, search
from phoskg.querying import NO_RUN, SYNTHETIC_NOTICE, run_cypher, run_named
from phoskg.settings import read_settings

if TYPE_CHECKING:
    import pandas as pd
    from torch_geometric.data import HeteroData

    from kg_loader.site_index import SiteIndex
    from ml.cache import EmbeddingCache
    from ml.encoders import TextEncoder
    from ml.graph import Graph
    from ml.site.scoring import SiteScorer
    from phoskg.enrichment import Enrichment
    from phoskg.findings import SiteList
    from phoskg.on_demand import OnDemand
    from phoskg.scanning import Target

Inputs = Sequence[Path | str | bytes]
ON_DEMAND = (
    "explain",
    "top-diseases",
    "top-diseases-all",
)  # Worked out from the run's folder where it published nothing.


class PhosKG:
    """One home: its graph and its runs. Keyword arguments are settings, and win over the environment."""

    def __init__(self, **settings: Any) -> None:
        self.settings = options = read_settings(**settings)
        self.server = EmbeddedServer(
            options.home / "neo4j", options.cache, options.maven_url, options.heap_mb, options.page_cache_mb
        )
        self._runs = options.home / "runs"
        self._index: tuple[str, SiteIndex] | None = None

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
            graph, files = _read_graph(db), json.loads(db.state()["report"])["files"]
            from ml.train import train

            sources = [
                f"{file['path']}: {file['loaded']:,} rows" + (f", release {file['release']}" if file["release"] else "")
                for file in files
                if file["kind"] != "structure"
            ]
            return train(graph, sources, self.settings.training, self._runs, cache)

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
        from phoskg.evaluation import gather_inputs, run_protocols, save_report

        if out:
            Path(out).mkdir(parents=True, exist_ok=True)
        with self._exclusive() as db:
            graph, index = _read_graph(db), self._site_index()
        inputs = gather_inputs(graph, index, *(Path(folder) if folder else None for folder in (benchmarks, earlier)))
        with self._text_encoder() as encode:
            chosen = list(models) or [self.settings.model]
            report = run_protocols(list(protocols), chosen, inputs, self.settings.training, encode, folds)
        if out:
            save_report(report, Path(out))
        return report

    def score_pairs(self, train: Path | str, pairs: Path | str, model: str | None = None) -> "pd.DataFrame":
        """Train on the pairs in `train` alone, with the graph's own associations hidden, and score `pairs`."""
        from phoskg.evaluation import score_table

        with self._exclusive() as db:
            graph, index = _read_graph(db), self._site_index()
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
        options, named = self.settings, named_queries().get(query)
        with self.database() as db:
            if not named:
                return run_cypher(db, query, parameters, options.query_seconds, options.query_rows)
            try:
                (columns, rows), ids = run_named(db, named, parameters, options.query_seconds)
            except NotFound:
                if query not in ON_DEMAND or not self._unseen_site(parameters["site"]):
                    raise
                columns, rows, ids = named.columns, [], parameters
            if rows or query not in ON_DEMAND or (query != "explain" and self._live_run(db).settings.model != "ranker"):
                return columns, rows
        if query == "explain":
            table = self.explain(**ids)
        else:
            scorer = self._on_demand(ids["site"])
            table = scorer.top_diseases(scorer.run.settings.top_per_site, everything=query.endswith("-all"))
        return columns, json.loads(table[columns].to_json(orient="records", double_precision=15))

    def explain(self, site: str, disease: str) -> "pd.DataFrame":
        """The paths that drive any pair's score, worked out now, with the nodes that each passes."""
        with self.database() as db:
            disease = find_disease(db, disease)
        return self._on_demand(site).explain(disease)

    def search(self, text: str) -> "pd.DataFrame":
        """The sites, proteins, kinases and diseases that a name, a synonym or a misspelling may mean."""
        import pandas as pd

        with self.database() as db:
            return pd.DataFrame(search(db, text.strip()), columns=["kind", "id", "name", "exact"])

    def node(self, kind: str, name: str) -> dict[str, Any]:
        """The properties of a `site`, `protein`, `kinase` or `disease`. A site without a node has no `sources`."""
        with self.database() as db:
            try:
                return find_node(db, kind, name)
            except NotFound:
                if kind != "site" or not (site := self._unseen_site(name)):
                    raise
                return site

    def compare_runs(self, old: str, new: str) -> "pd.DataFrame":
        """The predictions gained and lost between two runs, and the old ones that have since been curated."""
        from ml.changes import compare_runs

        return compare_runs(Run.open(self._runs / old), Run.open(self._runs / new))

    def scan(self, inputs: Inputs, structures: Path | str | None = None, run_id: str | None = None) -> "pd.DataFrame":
        """Score every S, T and Y. `inputs` are FASTA paths, accessions, or FASTA as bytes."""
        import pandas as pd

        from phoskg.scanning import COLUMNS, rows_of

        with self._scanning(inputs, structures, run_id) as (targets, scorer, _):
            return pd.DataFrame([row for target in targets for row in rows_of(target, scorer)], columns=COLUMNS)

    def scan_to_file(
        self, inputs: Inputs, out: Path | str, structures: Path | str | None = None, run_id: str | None = None
    ) -> None:
        """As `scan`, but streamed to a CSV file, and resumed if it was interrupted."""
        from phoskg.output import check_writable
        from phoskg.scanning import scan_to_file

        check_writable(Path(out), *(Path(each) for each in inputs if not isinstance(each, bytes)))
        with self._scanning(inputs, structures, run_id) as job:
            scan_to_file(*job, Path(out))

    def read_sites(
        self,
        table: Path | str | bytes,
        columns: dict[str, str] | None = None,
        sheet: str | None = None,
        organism: str = "",
        orthologs: bool = False,
        fasta: Path | str | None = None,
    ) -> "SiteList":
        """Resolve the rows of a site table, given as a path or as a file's bytes, for `annotate` and `enrich`."""
        from phoskg.findings import read_sites

        source, name = (table, "your table") if isinstance(table, bytes) else (Path(table), Path(table).name)
        return read_sites(self._site_index(), source, name, columns, sheet, organism, orthologs, fasta)

    def annotate(self, sites: "SiteList", fold_change: str | None = None) -> "pd.DataFrame":
        """Every row with its own cells, as text, and the `phoskg_` columns."""
        from phoskg.findings import annotate

        with self.database() as db:
            return annotate(db, self._live_run(db) if db.live_run() else None, sites, fold_change)

    def enrich(
        self,
        sites: "SiteList",
        where: Sequence[str] = (),
        background: "SiteList | None" = None,
        fold_change: str | None = None,
    ) -> "Enrichment":
        """What is over-represented in the rows that meet all of `where`, among those of `sites` and `background`."""
        from phoskg.enrichment import enrich

        return enrich(self.site_sets(), sites, [where] if isinstance(where, str) else where, background, fold_change)

    def site_sets(self) -> "pd.DataFrame":
        """The sets that `enrich` tests: a row for each `evidence`, `id`, `term` and `site`."""
        from phoskg.enrichment import site_sets

        with self.database() as db:
            db.require_complete()
            return site_sets(db, self._live_run(db) if db.live_run() else None)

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
    def _scanning(
        self, inputs: Inputs, structures: Path | str | None, run_id: str | None
    ) -> Iterator["tuple[list[Target], SiteScorer, Run]"]:
        from ml.device import choose_device
        from ml.site.scoring import SiteScorer
        from phoskg.scanning import read_targets

        run = Run.open(self._runs / run_id) if run_id else last_published(self._runs)
        if run.record["synthetic"]:
            say(SYNTHETIC_NOTICE)
        targets = read_targets(
            [inputs] if isinstance(inputs, str) else inputs, Path(structures) if structures else None, run
        )
        with self._embeddings() as cache:
            yield targets, SiteScorer.of(run, choose_device(self.settings.device), cache), run

    def _live_run(self, db: Database) -> Run:
        if not (live := db.live_run()):
            raise PhosKGError(NO_RUN)
        return Run.open(self._runs / live["id"])

    def _site_index(self) -> "SiteIndex":
        from kg_loader.site_index import SiteIndex

        with self.database() as db:
            state = db.require_complete()
            if not self._index or self._index[0] != state["tables"]:
                self._index = state["tables"], SiteIndex(db)
        return self._index[1]

    def _unseen_site(self, text: str) -> Row | None:
        """A site that has no node, but whose residue is on a loaded sequence."""
        if not parse_sites(text):
            return None
        sites = list(self.read_sites(text.encode()).sites.values())
        return sites[0] if len(sites) == 1 else None

    def _on_demand(self, text: str) -> "OnDemand":
        from phoskg.on_demand import OnDemand

        with self.database() as db:
            return OnDemand(self._live_run(db), [self.node("site", text)])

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

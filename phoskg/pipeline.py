"""The part of the API that builds: from sources to a live run, and its evaluation."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cypher.connection import Database
from cypher.errors import PhosKGError
from cypher.progress import say, stage
from ml.runs import Run, list_runs
from ml.settings import TrainingSettings
from ml.workers import cluster
from phoskg.home import Home

if TYPE_CHECKING:
    import pandas as pd
    from torch_geometric.data import HeteroData

    from ml.encoders import TextEncoder
    from ml.graph import Graph


class Pipeline(Home):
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
        return self._train(self.settings.chosen, None)

    def predict(self, run_id: str) -> "dict[str, pd.DataFrame]":
        """Reload a run's weights, and score the graph as it is now."""
        from ml.train import predict

        run = Run.open(self._runs / run_id)
        with self._exclusive() as db, self._embeddings() as cache, cluster(self.settings.cluster):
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
        from phoskg.evaluation import gather_inputs, run_protocols, save_report, site_trials

        if out:
            Path(out).mkdir(parents=True, exist_ok=True)
        with self._exclusive() as db:
            graph, index = _read_graph(db), self._site_index() if benchmarks else None
        benchmarks, earlier = (Path(folder) if folder else None for folder in (benchmarks, earlier))
        inputs = gather_inputs(graph, index, benchmarks, earlier)
        with self._text_encoder() as encode, cluster(self.settings.cluster):
            sites = site_trials(graph, benchmarks, self.settings.training, encode.cache)
            report = run_protocols(list(protocols), list(models) or [self.settings.model], inputs, sites, encode, folds)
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

    def compare_runs(self, old: str, new: str) -> "pd.DataFrame":
        """The predictions gained and lost between two runs, and the old ones that have since been curated."""
        from ml.changes import compare_runs

        return compare_runs(Run.open(self._runs / old), Run.open(self._runs / new))

    def _train(self, chosen: dict[str, Any], donor: Run | None) -> Run:
        """A model of `donor` is taken over if the change has not touched it."""
        with self._exclusive() as db, self._embeddings() as cache, cluster(self.settings.cluster):
            graph, files = _read_graph(db), json.loads(db.state()["report"])["files"]
            from ml.train import train

            sources = [
                f"{file['path']}: {file['loaded']:,} rows" + (f", release {file['release']}" if file["release"] else "")
                for file in files
                if file["kind"] != "structure"
            ]
            if not list_runs(self._runs):
                self._fetch_text_encoder()
            origin = {"sources": sources, "inputs": inputs_of(db, chosen), "chosen": chosen}
            return train(
                graph, origin, TrainingSettings(**chosen, device=self.settings.device), self._runs, cache, donor
            )

    def _fetch_text_encoder(self) -> None:
        """The ranker needs none, but after the first run nothing should need the network."""
        try:
            with self._text_encoder() as encode:
                encode.load()
        except PhosKGError as error:
            say(f"{error} Only `export` and `dual-view` need it.")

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


def inputs_of(db: Database, chosen: dict[str, Any]) -> str:
    """A hash of all that shapes a run, known without reading the graph."""
    tables = sorted((name, content) for name, (content, _) in json.loads(db.state()["tables"]).items())
    settings = TrainingSettings(**chosen).model_dump(exclude={"device"})
    return hashlib.sha256(repr((tables, settings, version("phoskg"))).encode()).hexdigest()

"""From the graph to a run folder, and from a run folder back to its scores."""

import secrets
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from safetensors.torch import save

from cypher.errors import PhosKGError
from cypher.progress import say, stage
from ml.association.known import sites_with_evidence
from ml.association.models import fit_predictor, load_predictor, save_predictor
from ml.association.predictor import Predictor
from ml.association.ranking import rank_associations
from ml.association.training import measure, overview
from ml.cache import EmbeddingCache
from ml.device import choose_device
from ml.encoders import TextEncoder
from ml.graph import Graph
from ml.runs import FORMAT_VERSION, Run
from ml.settings import TrainingSettings
from ml.site.judging import measure_graphphos
from ml.site.proteins import proteins_of
from ml.site.proteome import score_proteins, still_fits, trained_on, training_labels
from ml.site.scoring import SiteScorer, protein_encoder
from ml.site.training import fit_graphphos, has_enough, training_split


def train(
    graph: Graph,
    origin: dict[str, Any],
    settings: TrainingSettings,
    root: Path,
    cache: EmbeddingCache,
    donor: Run | None,
) -> Run:
    """`origin` goes into the record. A model of `donor` is taken over if its inputs have not changed."""
    run = _unfinished(graph, settings, root)
    training = _Training(run, graph, cache)
    protein_encoder(settings.graphphos, training.device, cache)("M")  # A wrong name fails now, not after one model.
    training.step("Saving the graph", training.save_graph)
    training.associations(donor)
    training.sites(donor)
    now = datetime.now(UTC)
    # Ids sort by age, even within one second.
    name = f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 4000:02x}{secrets.token_hex(1)}"
    run.record.update(origin, id=name, created=now.isoformat(timespec="seconds"))
    run.save()
    return Run.open(run.folder.rename(root / name))


def _unfinished(graph: Graph, settings: TrainingSettings, root: Path) -> Run:
    """What a killed training of the same graph and settings has left, or else an empty folder."""
    record = {
        "format": FORMAT_VERSION,
        "id": "unfinished",
        "versions": {name: version(name) for name in ("phoskg", "torch", "torch-geometric", "transformers")},
        "device": str(choose_device(settings.device)),
        "settings": settings.model_dump(),
        "fingerprint": graph.fingerprint,
        "synthetic": graph.synthetic,
    }
    folder = root / ".unfinished"
    with suppress(PhosKGError):
        if record.items() <= (run := Run.open(folder)).record.items():
            say("Resuming the training that was interrupted.")
            return run
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return Run(folder, record | {"metrics": {}, "seconds": {}, "taken_over": {}})


@dataclass
class _Training:
    run: Run
    graph: Graph
    cache: EmbeddingCache

    def __post_init__(self) -> None:
        self.settings, self.record = self.run.settings, self.run.record
        self.device = choose_device(self.settings.device)

    def step(self, title: str, action: Callable[[], Any]) -> None:
        """The record lists the steps that are done, so none is done twice."""
        if title not in self.record["seconds"]:
            self.checkpoint = self.run.folder / f"{title}.checkpoint"
            with stage(title, self.record["seconds"]):
                action()
            self.checkpoint.unlink(missing_ok=True)
            self.run.save()

    def save_graph(self) -> None:
        shutil.rmtree(self.run.graph_folder, ignore_errors=True)
        self.graph.save(self.run.graph_folder)

    def take_over(self, donor: Run, model: str, *files: Path) -> None:
        for path in donor.weights(model), *files:
            shutil.copyfile(path, self.run.folder / path.name)
        self.record["metrics"][model] = donor.record["metrics"][model]
        self.record["taken_over"][model] = donor.record["taken_over"].get(model, donor.id)

    def associations(self, donor: Run | None) -> None:
        run, graph, settings, model = self.run, self.graph, self.settings, self.settings.model
        names = TextEncoder(settings.text_encoder, self.device, self.cache)
        unread = {"Protein.structure", "Protein.backbone"}
        self.record["association_inputs"] = inputs = {
            "columns": {name: value[:12] for name, value in graph.column_hashes.items() if name not in unread},
            "settings": settings.model_dump(exclude={"device", "graphphos", "all_proteins", "top_per_protein"}),
            "version": version("phoskg"),
        }
        if donor and donor.record.get("association_inputs") == inputs:
            self.record["overview"] = donor.record["overview"]
            self.step(
                f"Keeping {model}", lambda: self.take_over(donor, model, donor.predictions(model), donor.held_out)
            )
            return

        def check() -> None:
            self.record["metrics"][model], scores = measure(graph, settings, names, self.checkpoint)
            scores.to_parquet(run.held_out, index=False)

        def fit() -> None:
            save_predictor(fit_predictor(model, graph, settings, names, self.checkpoint), run.weights(model))

        def rank() -> None:
            predictor = load_predictor(graph, settings, names, run.weights(model))
            predictions = _rank(predictor, settings)
            predictions.to_parquet(run.predictions(model), index=False)
            self.record["overview"] = overview(predictor, predictions)

        self.step(f"Measuring {model}", check)
        self.step(f"Training {model}", fit)
        self.step("Ranking pairs", rank)

    def sites(self, donor: Run | None) -> None:
        run, graph, settings = self.run, self.graph, self.settings
        split = training_split(proteins_of(graph), settings)
        if not has_enough(split.train, split.validation, split.test):
            say("Too few human proteins have a sequence and sites, so this run has no site scores. Load UniProt.")
            return
        labels = training_labels(split.train)
        donor = donor if donor and still_fits(donor, labels, settings) else None

        def fit() -> None:
            scorer = fit_graphphos(split, graph.nodes["Protein"].sequence, settings, self.cache, self.checkpoint)
            run.weights("graphphos").write_bytes(save(scorer.model.state_dict()))
            labels.to_parquet(run.site_labels, index=False)
            self.record["metrics"]["graphphos"] = measure_graphphos(scorer, split)
            self.record["taken_over"].pop("graphphos", None)

        def score() -> None:
            same = donor if "graphphos" in self.record["taken_over"] else None
            scores = score_proteins(SiteScorer.of(run, self.device, self.cache), graph, settings, trained_on(run), same)
            scores.to_parquet(run.predictions("graphphos"), index=False)

        self.step(
            "Training GraphPhos", (lambda: self.take_over(donor, "graphphos", donor.site_labels)) if donor else fit
        )
        self.step("Scoring proteins", score)


def predict(run: Run, graph: Graph, cache: EmbeddingCache, device_name: str) -> dict[str, pd.DataFrame]:
    """Each model's predictions, from the run's saved weights."""
    settings, device = run.settings.model_copy(update={"device": device_name}), choose_device(device_name)
    names = TextEncoder(settings.text_encoder, device, cache)
    predictor = load_predictor(graph, settings, names, run.weights(settings.model))
    tables = {str(settings.model): _rank(predictor, settings)}
    if run.weights("graphphos").exists():
        tables["graphphos"] = score_proteins(SiteScorer.of(run, device, cache), graph, settings, trained_on(run))
    return tables


def _rank(predictor: Predictor, settings: TrainingSettings) -> pd.DataFrame:
    sites = sites_with_evidence(predictor.graph)
    return rank_associations(predictor, sites, settings.top_per_site, settings.top_per_disease)

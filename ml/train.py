"""From the graph to a run folder, and from a run folder back to its scores."""

import json
import secrets
import shutil
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from safetensors.torch import save_file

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
from ml.runs import FORMAT_VERSION, RECORD, Run
from ml.settings import TrainingSettings
from ml.site.scoring import SiteScorer, protein_encoder
from ml.site.training import score_disease_proteins, train_graphphos


def train(graph: Graph, sources: list[str], settings: TrainingSettings, root: Path, cache: EmbeddingCache) -> Run:
    device, started = choose_device(settings.device), datetime.now(UTC)
    record: dict = {
        "format": FORMAT_VERSION,
        "id": f"{started:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}",
        "created": started.isoformat(timespec="seconds"),
        "versions": {name: version(name) for name in ("phoskg", "torch", "torch-geometric", "transformers")},
        "device": str(device),
        "settings": settings.model_dump(),
        "fingerprint": graph.fingerprint,
        "synthetic": graph.synthetic,
        "sources": sources,
        "metrics": {},
        "seconds": {},
    }
    run = Run(root / ".unfinished", record)
    shutil.rmtree(run.folder, ignore_errors=True)
    run.folder.mkdir(parents=True)
    graph.save(run.graph_folder)
    names, residues = TextEncoder(settings.text_encoder, device, cache), protein_encoder(settings, device, cache)
    residues("M")  # A wrong name fails now, not after the first model has trained.

    model, seconds = settings.model, record["seconds"]
    with stage(f"Training {model}", seconds):
        record["metrics"][model] = measure(graph, settings, names)
        predictor = fit_predictor(model, graph, settings, names)
        save_predictor(predictor, run.weights(model))
    with stage("Ranking pairs", seconds):
        predictions = _rank(predictor, settings)
        predictions.to_parquet(run.predictions(model), index=False)
        record["overview"] = overview(predictor, predictions)
        del predictor, predictions
    with stage("Training GraphPhos", seconds):
        trained = train_graphphos(graph, settings, residues)
    if trained:
        save_file(trained[0].model.state_dict(), run.weights("graphphos"))
        record["metrics"]["graphphos"] = trained[1]
        with stage("Scoring proteins", seconds):
            score_disease_proteins(trained[0], graph, settings).to_parquet(run.predictions("graphphos"), index=False)
    else:
        say("Too few human proteins have a sequence and sites, so this run has no site scores. Load UniProt.")
    (run.folder / RECORD).write_text(json.dumps(record, indent=2), encoding="utf-8")
    return Run.open(run.folder.rename(root / run.id))


def predict(run: Run, graph: Graph, cache: EmbeddingCache, device_name: str) -> dict[str, pd.DataFrame]:
    """Each model's predictions, from the run's saved weights."""
    settings, device = run.settings, choose_device(device_name)
    names = TextEncoder(settings.text_encoder, device, cache)
    predictor = load_predictor(graph, settings, names, run.weights(settings.model))
    tables = {str(settings.model): _rank(predictor, settings)}
    if run.weights("graphphos").exists():
        tables["graphphos"] = score_disease_proteins(SiteScorer.of(run, device, cache), graph, settings)
    return tables


def _rank(predictor: Predictor, settings: TrainingSettings) -> pd.DataFrame:
    sites = sites_with_evidence(predictor.graph)
    return rank_associations(predictor, sites, settings.top_per_site, settings.top_per_disease)

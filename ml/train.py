"""From an export to a run folder, and from a run folder back to its scores."""

import json
import secrets
import shutil
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from safetensors.torch import load_file, save_file
from torch_geometric.data import HeteroData

from cypher.progress import say, stage
from ml.association.dual_view import DualView
from ml.association.ranking import rank_associations
from ml.association.training import train_dual_view
from ml.cache import EmbeddingCache
from ml.device import choose_device
from ml.encoders import ProteinEncoder
from ml.runs import FORMAT_VERSION, RECORD, Run
from ml.settings import TrainingSettings
from ml.site.graphphos import GraphPhos
from ml.site.training import score_disease_proteins, train_graphphos


def train(data: HeteroData, settings: TrainingSettings, root: Path, cache: EmbeddingCache) -> Run:
    device, started = choose_device(settings.device), datetime.now(UTC)
    record: dict = {
        "format": FORMAT_VERSION,
        "id": f"{started:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}",
        "created": started.isoformat(timespec="seconds"),
        "versions": {name: version(name) for name in ("phoskg", "torch", "torch-geometric", "transformers")},
        "device": str(device),
        "settings": settings.model_dump(),
        "fingerprint": data.fingerprint,
        "synthetic": data.synthetic,
        "metrics": {},
        "seconds": {},
    }
    run = Run(root / ".unfinished", record)
    shutil.rmtree(run.folder, ignore_errors=True)
    run.folder.mkdir(parents=True)
    encoder = _protein_encoder(settings, cache)
    encoder("M")  # A wrong name fails now, not after the first model has trained.

    with stage("Training dual-view", record["seconds"]):
        model, record["metrics"]["dual-view"] = train_dual_view(data, settings, device)
        save_file(model.state_dict(), run.weights("dual-view"))
    with stage("Training GraphPhos", record["seconds"]):
        if trained := train_graphphos(data, settings, encoder):
            save_file(trained[0].state_dict(), run.weights("graphphos"))
            record["metrics"]["graphphos"] = trained[1]
        else:
            say("Too few human proteins have a sequence and sites, so this run has no site scores. Load UniProt.")
    with stage("Predicting", record["seconds"]):
        for name, table in predict(run, data, cache, settings.device).items():
            table.to_parquet(run.predictions(name), index=False)
    (run.folder / RECORD).write_text(json.dumps(record, indent=2), encoding="utf-8")
    return Run.open(run.folder.rename(root / run.id))


def predict(run: Run, data: HeteroData, cache: EmbeddingCache, device_name: str) -> dict[str, pd.DataFrame]:
    """Each model's predictions, from the run's saved weights."""
    settings = run.settings.model_copy(update={"device": device_name})
    device = choose_device(device_name)
    model = DualView(settings.dual_view, data["Disease"].x.size(1))
    model.load_state_dict(load_file(run.weights("dual-view")))
    tables = {"dual-view": rank_associations(model.to(device), data, settings, device)}
    if run.weights("graphphos").exists():
        encoder = _protein_encoder(settings, cache)
        scorer = GraphPhos(settings.graphphos, encoder("M").size(1))
        scorer.load_state_dict(load_file(run.weights("graphphos")))
        tables["graphphos"] = score_disease_proteins(scorer.to(device), data, settings, encoder)
    return tables


def _protein_encoder(settings: TrainingSettings, cache: EmbeddingCache) -> ProteinEncoder:
    options = settings.graphphos
    return ProteinEncoder(options.encoder, choose_device(settings.device), cache, options.encoder_layers)

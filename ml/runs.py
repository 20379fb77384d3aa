"""Run folders: settings, data fingerprint and metrics as JSON, weights as safetensors, predictions as Parquet."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cypher.errors import PhosKGError
from ml.settings import TrainingSettings

FORMAT_VERSION = 1
RECORD = "run.json"
LIVE = ".live"


@dataclass(frozen=True)
class Run:
    folder: Path
    record: dict[str, Any]

    @classmethod
    def open(cls, folder: Path) -> "Run":
        try:
            record = json.loads((folder / RECORD).read_text(encoding="utf-8"))
        except (OSError, ValueError) as error:
            raise PhosKGError(f"There is no readable run '{folder.name}'. `phoskg runs` lists them.") from error
        if record["format"] > FORMAT_VERSION:
            raise PhosKGError(f"Run {folder.name} has format {record['format']}, from a newer PhosKG. Upgrade PhosKG.")
        return cls(folder, record)

    @property
    def id(self) -> str:
        return self.record["id"]

    @property
    def settings(self) -> TrainingSettings:
        return TrainingSettings(**self.record["settings"])

    @property
    def graph_folder(self) -> Path:
        return self.folder / "graph"

    def weights(self, model: str) -> Path:
        return self.folder / f"{model}.safetensors"

    def predictions(self, model: str) -> Path:
        return self.folder / f"{model}.parquet"


def last_published(root: Path) -> Run:
    """The live run as the folder knows it, for work that needs no database; else the newest."""
    if (root / LIVE).exists():
        return Run.open(root / (root / LIVE).read_text())
    if not (runs := list_runs(root)):
        raise PhosKGError("This home has no run yet. `phoskg run --sources DIR` makes one.")
    return runs[-1]


def list_runs(root: Path) -> list[Run]:
    """Oldest first. A run is written to a hidden folder and renamed when whole."""
    return [Run.open(record.parent) for record in sorted(root.glob(f"[!.]*/{RECORD}"))]

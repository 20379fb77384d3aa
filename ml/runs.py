"""Run folders: settings, data fingerprint and metrics as JSON, weights as safetensors, predictions as Parquet."""

import json
import shutil
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cypher.atomic import write_whole
from cypher.errors import PhosKGError
from ml.settings import TrainingSettings

FORMAT_VERSION = 2
RECORD = "run.json"
VERDICT = "verdict.json"
LIVE = ".live"
# What was fixed in format 1, and is a setting since.
_FORMAT_1_GRAPHPHOS = {"window": 510, "projection": 0, "regions": False, "features": "letter,physicochemical,contacts"}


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
        run = cls(folder, record)
        if record["format"] == 1:
            record["settings"]["graphphos"] |= _FORMAT_1_GRAPHPHOS
            record["chosen"] = {"model": run.settings.model}
        return run

    def save(self) -> None:
        write_whole(self.folder / RECORD, json.dumps(self.record, indent=2))

    @property
    def id(self) -> str:
        return self.record["id"]

    @property
    def settings(self) -> TrainingSettings:
        return TrainingSettings(**self.record["settings"])

    @property
    def graph_folder(self) -> Path:
        return self.folder / "graph"

    @property
    def held_out(self) -> Path:
        return self.folder / "held-out.parquet"

    @property
    def site_labels(self) -> Path:
        return self.folder / "graphphos-labels.parquet"

    def weights(self, model: str) -> Path:
        return self.folder / f"{model}.safetensors"

    def predictions(self, model: str) -> Path:
        return self.folder / f"{model}.parquet"

    @property
    def verdict(self) -> dict[str, Any] | None:
        """None until it is published or refused."""
        path = self.folder / VERDICT
        return json.loads(path.read_text(encoding="utf-8")) if path.exists() else None

    @property
    def refusal(self) -> str | None:
        return verdict["reason"] if (verdict := self.verdict) and not verdict["published"] else None

    def set_verdict(self, published: bool, reason: str) -> None:
        write_whole(self.folder / VERDICT, json.dumps({"published": published, "reason": reason}))


def last_published(root: Path) -> Run:
    """The live run as the folder knows it, for work that needs no database; else the newest that was not refused."""
    if (root / LIVE).exists():
        return Run.open(root / (root / LIVE).read_text())
    if not (runs := [run for run in list_runs(root) if not run.refusal]):
        raise PhosKGError("This home has no run yet. `phoskg run --sources DIR` makes one.")
    return runs[-1]


def list_runs(root: Path) -> list[Run]:
    """Oldest first. A run is written to a hidden folder and renamed when whole."""
    return [Run.open(record.parent) for record in sorted(root.glob(f"[!.]*/{RECORD}"))]


def prune(root: Path, keep: int | None, protected: Container[str | None]) -> list[str]:
    """Delete all but the newest `keep` runs and the `protected`, and return their ids."""
    old = [run for run in list_runs(root)[:-keep] if run.id not in protected] if keep else []
    for run in old:
        run.folder.rename(root / f".pruned-{run.id}")
    for folder in root.glob(".pruned-*"):
        shutil.rmtree(folder)
    return [run.id for run in old]

"""Embeddings on disk, under a size cap."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from cypher.atomic import replacing

SLACK = 0.05  # How far a running job may take it past the cap.


@dataclass
class EmbeddingCache:
    folder: Path
    max_bytes: int
    written: int = 0  # Since the last trim.

    def __reduce__(self) -> tuple:
        return NoCache, (self.folder, 0)  # Another machine has another disk.

    def __contains__(self, key: str) -> bool:
        return self._path(key).exists()

    def _path(self, key: str) -> Path:
        return self.folder / f"{hashlib.sha256(key.encode()).hexdigest()}.safetensors"

    def get(self, key: str, compute: Callable[[], Tensor]) -> Tensor:
        """In half precision whether cached or not, so that results never depend on the cache."""
        path = self._path(key)
        with suppress(FileNotFoundError, SafetensorError):
            value = load(path.read_bytes())["value"]
            path.touch()
            return value
        value = compute().half().cpu().contiguous()
        self.folder.mkdir(parents=True, exist_ok=True)
        with replacing(path) as pending:
            self.written += pending.write_bytes(save({"value": value}))
        if self.written > self.max_bytes * SLACK:
            self.trim()
        return value

    def trim(self) -> None:
        """Delete what was used longest ago until the rest fits."""
        total = self.written = 0
        with suppress(FileNotFoundError):  # Another home is trimming too.
            for path in sorted(self.folder.iterdir(), key=lambda path: -path.stat().st_mtime):
                total += path.stat().st_size
                if total > self.max_bytes:
                    path.unlink()


class NoCache(EmbeddingCache):
    def __contains__(self, key: str) -> bool:
        return False

    def get(self, key: str, compute: Callable[[], Tensor]) -> Tensor:
        return compute().half().cpu()

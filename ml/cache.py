"""Embeddings on disk, under a size cap."""

import hashlib
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load, save_file
from torch import Tensor


@dataclass(frozen=True)
class EmbeddingCache:
    folder: Path
    max_bytes: int

    def get(self, key: str, compute: Callable[[], Tensor]) -> Tensor:
        """In half precision whether cached or not, so that results never depend on the cache."""
        path = self.folder / f"{hashlib.sha256(key.encode()).hexdigest()}.safetensors"
        with suppress(FileNotFoundError, SafetensorError):
            value = load(path.read_bytes())["value"]
            path.touch()
            return value
        value = compute().half().cpu().contiguous()
        self.folder.mkdir(parents=True, exist_ok=True)
        pending = self.folder / uuid.uuid4().hex
        save_file({"value": value}, pending)
        pending.replace(path)
        return value

    def trim(self) -> None:
        """Delete what was used longest ago until the rest fits."""
        total = 0
        with suppress(FileNotFoundError):  # Another home is trimming too.
            for path in sorted(self.folder.iterdir(), key=lambda path: -path.stat().st_mtime):
                total += path.stat().st_size
                if total > self.max_bytes:
                    path.unlink()

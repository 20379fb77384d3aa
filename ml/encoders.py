"""Pretrained encoders for names and for protein sequences. Each takes a hub name or a folder."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cypher.errors import PhosKGError
from cypher.progress import track
from ml.cache import EmbeddingCache
from ml.device import half_precision

NAMES_PER_BATCH = 256
NAME_TOKENS = 48
WINDOW = 510
OVERLAP = 64


class _Encoder:
    def __init__(self, name: str, device: torch.device, cache: EmbeddingCache, layers: int | None = None) -> None:
        self.name, self.device, self.cache, self.layers = name, device, cache, layers
        # A folder's model can be replaced under the same name.
        files = sorted(Path(name).iterdir()) if Path(name).is_dir() else []
        self.precision = half_precision(device)
        self.key = repr((name, layers, self.precision, [(file.name, file.stat().st_mtime_ns) for file in files]))

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(self.name)
            model = transformers.AutoModel.from_pretrained(self.name, dtype=torch.float32)
        except (OSError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise PhosKGError(
                f"The encoder '{self.name}' cannot be loaded: {cause} Name another, or a folder."
            ) from error
        if self.layers:
            model.encoder.layer = model.encoder.layer[: self.layers]
        return tokenizer, model.to(self.device).eval()

    @torch.no_grad()
    def _states(self, texts: list[str], **options: Any) -> tuple[Tensor, Tensor]:
        """Hidden states [texts, tokens, width] and their mask [texts, tokens]."""
        tokenizer, model = self._loaded
        batch = tokenizer(texts, padding=True, return_tensors="pt", **options).to(self.device)
        with torch.autocast(self.device.type, self.precision, enabled=bool(self.precision)):
            return model(**batch).last_hidden_state.float(), batch["attention_mask"]


class TextEncoder(_Encoder):
    def __call__(self, names: list[str], title: str) -> Tensor:
        """[names, width], of unit length. Cached as a whole, so the same list always meets the same batches."""
        return self.cache.get(repr((self.key, names)), lambda: self._encode(names, title)).float()

    def _encode(self, names: list[str], title: str) -> Tensor:
        tokenizer, model = self._loaded
        vectors = torch.zeros(len(names), model.config.hidden_size)
        order = np.argsort([len(ids) for ids in tokenizer(names)["input_ids"]] if names else [], kind="stable")
        for start in track(range(0, len(names), NAMES_PER_BATCH), title):
            rows = order[start : start + NAMES_PER_BATCH]
            states, mask = self._states([names[row] for row in rows], truncation=True, max_length=NAME_TOKENS)
            vectors[rows] = torch.nn.functional.normalize((states * mask[..., None]).sum(1)).cpu()
        return vectors


class ProteinEncoder(_Encoder):
    def __call__(self, sequence: str) -> Tensor:
        """[residues, width] in half precision."""
        return self.cache.get(repr((self.key, sequence)), lambda: self._encode(sequence))

    def _encode(self, sequence: str) -> Tensor:
        """Long proteins go in overlapping windows that fade into each other."""
        windows = max(1, -(-(len(sequence) - OVERLAP) // (WINDOW - OVERLAP)))
        size = -(-(len(sequence) + (windows - 1) * OVERLAP) // windows)
        steps = torch.arange(1, size + 1, device=self.device)
        fade = torch.minimum(steps, steps.flip(0)).clamp(max=OVERLAP)[:, None]
        total = torch.zeros(len(sequence), self._loaded[1].config.hidden_size, device=self.device)
        weight = torch.zeros(len(sequence), 1, device=self.device)
        for start in np.linspace(0, len(sequence) - size, windows).round().astype(int):
            # ProtBERT wants spaces between residues, and ESM ignores them.
            states, _ = self._states([" ".join(sequence[start : start + size])])
            total[start : start + size] += states[0, 1 : size + 1] * fade
            weight[start : start + size] += fade
        return total / weight

"""Pretrained encoders for names and for protein sequences. Each takes a hub name or a folder."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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
GPU_TOKENS = 32_768
GPU_PROTEINS = 256


@dataclass
class _Encoder:
    name: str
    device: torch.device
    cache: EmbeddingCache
    layers: int | None = None

    def __post_init__(self) -> None:
        # A folder's model can be replaced under the same name.
        self.on_hub = not Path(self.name).is_dir()
        files = [] if self.on_hub else sorted(Path(self.name).iterdir())
        self.precision = half_precision(self.device)
        self.key = repr(
            (self.name, self.layers, self.precision, [(file.name, file.stat().st_mtime_ns) for file in files])
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_loaded": self._loaded}  # A worker may have neither the folder nor the hub.

    def load(self) -> None:
        """Now, where it would wait for the first text that is not cached."""
        _ = self._loaded

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import transformers
        from huggingface_hub import try_to_load_from_cache

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            # Once it is here, the hub is not asked again: that is slow, and slower still offline.
            local = isinstance(try_to_load_from_cache(self.name, "model.safetensors"), str) if self.on_hub else True
            tokenizer = transformers.AutoTokenizer.from_pretrained(self.name, local_files_only=local)
            with torch.random.fork_rng([]):  # Else a seed would give another run when the embeddings are cached.
                model = transformers.AutoModel.from_pretrained(self.name, dtype=torch.float32, local_files_only=local)
        except (OSError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise PhosKGError(
                f"The encoder '{self.name}' cannot be loaded: {cause} Name another, or a folder."
            ) from error
        if self.layers:
            model.encoder.layer = model.encoder.layer[: self.layers]
        for module in model.modules():
            if self.precision and isinstance(module, torch.nn.Linear):
                module.to(self.precision)  # Once, where autocast would do it for each batch.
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


@dataclass
class ProteinEncoder(_Encoder):
    window: int = 1022

    def __call__(self, sequence: str) -> Tensor:
        """[residues, width] in half precision."""
        return next(self.each([sequence]))

    def each(self, sequences: Sequence[str]) -> Iterator[Tensor]:
        """A GPU takes many proteins at once. A CPU gains nothing by that, and alone a protein repeats to the bit."""
        together = GPU_PROTEINS if self.device.type == "cuda" else 1
        for start in range(0, len(sequences), together):
            keys = {text: repr((self.key, self.window, text)) for text in sequences[start : start + together]}
            missing = [text for text, key in keys.items() if key not in self.cache]
            fresh = dict(zip(missing, self.encode(missing))) if missing else {}
            for text in sequences[start : start + together]:
                yield self.cache.get(keys[text], lambda: fresh[text] if text in fresh else self.encode([text])[0])  # noqa: B023

    def encode(self, sequences: list[str]) -> list[Tensor]:
        """Uncached. Long proteins go in overlapping windows that fade into each other, batched by length."""
        overlap, width = round(self.window / 8), self._loaded[1].config.hidden_size
        if self._loaded[1].config.model_type == "bert":  # ProtBERT was trained with these as X.
            sequences = [re.sub("[UZOB]", "X", sequence) for sequence in sequences]
        windows = []
        for number, sequence in enumerate(sequences):
            count = max(1, -(-(len(sequence) - overlap) // (self.window - overlap)))
            size = -(-(len(sequence) + (count - 1) * overlap) // count)
            windows += [(size, number, at) for at in np.linspace(0, len(sequence) - size, count).round().astype(int)]
        windows.sort()
        totals = [torch.zeros(len(sequence), width, device=self.device) for sequence in sequences]
        weights = [torch.zeros(len(sequence), 1, device=self.device) for sequence in sequences]
        per_batch = max(1, GPU_TOKENS // self.window) if self.device.type == "cuda" else 1
        for start in range(0, len(windows), per_batch):
            batch = windows[start : start + per_batch]
            # ProtBERT wants spaces between residues, and ESM ignores them.
            states, _ = self._states([" ".join(sequences[number][at : at + size]) for size, number, at in batch])
            for (size, number, at), state in zip(batch, states):
                steps = torch.arange(1, size + 1, device=self.device)
                fade = torch.minimum(steps, steps.flip(0)).clamp(max=overlap)[:, None]
                totals[number][at : at + size] += state[1 : size + 1] * fade
                weights[number][at : at + size] += fade
        return [total / weight for total, weight in zip(totals, weights)]

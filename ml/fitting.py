"""The training loop that both networks share."""

import copy
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn

from cypher.atomic import replacing
from cypher.progress import say, track

CHECKPOINT_SECONDS = 20


@dataclass
class Fitting:
    model: nn.Module
    optimizer: torch.optim.Optimizer
    checkpoint: Path | None  # Resumed from if it is there, to the same result as without a break.

    def run(self, run_epoch: Callable[[int], None], validate: Callable[[], float], epochs: int, patience: int) -> int:
        """Leave the model as it was at its best validation score, and return the number of epochs that took."""
        done, best = self._resume()
        saved = time.monotonic()
        for epoch in track(range(done + 1, epochs + 1), "epochs"):
            self.model.train()
            run_epoch(epoch)
            self.model.eval()
            if (score := float(validate())) > best["score"]:
                best = {"score": score, "epoch": epoch, "weights": copy.deepcopy(self.model.state_dict())}
            elif epoch - best["epoch"] >= patience:
                break
            if self.checkpoint and time.monotonic() - saved >= CHECKPOINT_SECONDS:
                random = torch.get_rng_state(), torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else []
                with replacing(self.checkpoint) as pending, pending.open("wb") as stream:
                    torch.save((epoch, best, self.model.state_dict(), self.optimizer.state_dict(), random), stream)
                saved = time.monotonic()
        self.model.load_state_dict(best["weights"])
        return best["epoch"]

    def _resume(self) -> tuple[int, dict[str, Any]]:
        if not (self.checkpoint and self.checkpoint.exists()):
            return 0, {"score": float("-inf"), "epoch": 0, "weights": copy.deepcopy(self.model.state_dict())}
        done, best, weights, moments, random = torch.load(self.checkpoint, "cpu", weights_only=True)
        self.model.load_state_dict(weights)
        self.optimizer.load_state_dict(moments)
        torch.set_rng_state(random[0])
        torch.cuda.set_rng_state_all(random[1])
        say(f"Resuming after epoch {done}.")
        return done, best

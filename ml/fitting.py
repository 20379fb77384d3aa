"""The training loop that both models share."""

import copy
from collections.abc import Callable

from torch import nn

from cypher.progress import track


def fit_with_early_stopping(
    model: nn.Module,
    run_epoch: Callable[[], None],
    validate: Callable[[], float],
    epochs: int,
    patience: int,
    title: str,
) -> int:
    """Leave `model` as it was at its best validation score, and return the number of epochs that took."""
    best_score, best_epoch, best_state = float("-inf"), 0, copy.deepcopy(model.state_dict())
    for epoch in track(range(1, epochs + 1), title):
        model.train()
        run_epoch()
        model.eval()
        if (score := validate()) > best_score:
            best_score, best_epoch, best_state = score, epoch, copy.deepcopy(model.state_dict())
        elif epoch - best_epoch >= patience:
            break
    model.load_state_dict(best_state)
    return best_epoch

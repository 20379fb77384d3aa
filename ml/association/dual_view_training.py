"""Train `dual-view` on a graph's pairs, and score any sites and diseases with it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import average_precision_score
from torch import Tensor
from torch_geometric.data import HeteroData

from ml.association.context import Context, context_of
from ml.association.dual_view import DualView
from ml.association.known import positives
from ml.device import fast_matmul, seed_torch
from ml.encoders import TextEncoder
from ml.export import to_hetero_data
from ml.fitting import Fitting
from ml.graph import Graph
from ml.settings import DualViewSettings

SITES_PER_BLOCK = 20_000


@dataclass
class DualViewScorer:
    """A network and the part of the graph that it trains on. Other sites and diseases are added to be scored."""

    graph: Graph
    settings: DualViewSettings
    seed: int
    encode: TextEncoder

    def __post_init__(self) -> None:
        seed_torch(self.seed, self.encode.device)
        self.network = DualView(self.settings, self.data["Disease"].x.size(1)).to(self.encode.device)
        pairs = self.graph.pairs
        others = np.setdiff1d(np.arange(len(self.graph.sites)), pairs.source)
        count = 0 if "label" in pairs else self.settings.background_sites
        self.sites = np.union1d(pairs.source, np.random.default_rng(self.seed).permutation(others)[:count])
        self.diseases = np.unique(pairs.target)

    @cached_property
    def data(self) -> HeteroData:
        return to_hetero_data(self.graph, self.encode)

    def context(self, sites: np.ndarray, diseases: np.ndarray) -> Context:
        return context_of(
            self.data, torch.tensor(sites), torch.tensor(diseases), self.encode.device, self.settings.masked
        )

    def __call__(self, sites: np.ndarray, diseases: np.ndarray) -> np.ndarray:
        blocks = np.array_split(sites, len(sites) // SITES_PER_BLOCK + 1)
        return np.vstack([self._prepared(block, diseases)() for block in blocks])

    def _prepared(self, sites: np.ndarray, diseases: np.ndarray) -> Callable[[], np.ndarray]:
        rows, columns = np.union1d(self.sites, sites), np.union1d(self.diseases, diseases)
        context, at = self.context(rows, columns), np.ix_(rows.searchsorted(sites), columns.searchsorted(diseases))
        return torch.no_grad()(lambda: self.network.eval().logits(self.network(context)).cpu().numpy()[at])

    def fit(self, validation: pd.DataFrame, checkpoint: Path | None = None) -> None:
        """Stops at the best AUPR on `validation`: pairs with labels, or positives among their sites' other pairs."""
        options, network, pairs = self.settings, self.network, self.graph.pairs
        optimizer = torch.optim.Adam(network.parameters(), options.learning_rate, weight_decay=options.weight_decay)
        context = self.context(self.sites, self.diseases)

        def on_device(table: pd.DataFrame) -> Tensor:
            return torch.tensor(_mask(table, self.sites, self.diseases), dtype=torch.float32, device=self.encode.device)

        known = on_device(positives(pairs))
        negative = on_device(pairs[pairs.label == 0]) if "label" in pairs else None
        sites, diseases = np.unique(validation.source), np.union1d(self.diseases, validation.target)
        logits, truth = self._prepared(sites, diseases), _mask(positives(validation), sites, diseases)
        judged = _mask(validation, sites, diseases) if "label" in pairs else ~_mask(pairs, sites, diseases)

        def run_epoch(_: int) -> None:
            optimizer.zero_grad()
            network.loss(network(context), known, negative).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimizer.step()

        def validate() -> float:
            return average_precision_score(truth[judged], logits()[judged])

        with fast_matmul():
            Fitting(network, optimizer, checkpoint).run(run_epoch, validate, options.epochs, options.patience)

    @property
    def weights(self) -> dict[str, np.ndarray]:
        return {name: each.cpu().numpy() for name, each in self.network.state_dict().items()}

    def restore(self, weights: dict[str, np.ndarray]) -> None:
        self.network.load_state_dict({name: torch.tensor(each) for name, each in weights.items()})


def _mask(pairs: pd.DataFrame, sites: np.ndarray, diseases: np.ndarray) -> np.ndarray:
    rows, columns = pd.Index(sites).get_indexer(pairs.source), pd.Index(diseases).get_indexer(pairs.target)
    mask, inside = np.zeros((len(sites), len(diseases)), dtype=bool), (rows >= 0) & (columns >= 0)
    mask[rows[inside], columns[inside]] = True
    return mask

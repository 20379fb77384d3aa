"""Train `dual-view`, measure it on held-out genes, and score sites with it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.metrics import average_precision_score
from torch import Tensor
from torch_geometric.data import HeteroData

from cypher import schema
from cypher.errors import PhosKGError
from cypher.progress import track
from ml.association.calibration import annotation_counts, calibration_terms, fit_calibration
from ml.association.context import context_of, positions
from ml.association.dual_view import DualView
from ml.association.metrics import ranking_metrics
from ml.device import seed_torch
from ml.fitting import fit_with_early_stopping
from ml.settings import TrainingSettings
from ml.splits import TEST, TRAIN, VALIDATION, gene_groups, split_groups

MIN_GENES = 20
SITES_PER_BLOCK = 20_000


@dataclass
class Task:
    """The sites and diseases that a model trains on, and the pairs known among them."""

    data: HeteroData
    sites: Tensor
    diseases: Tensor
    pairs: Tensor
    device: torch.device

    @classmethod
    def of(
        cls, data: HeteroData, settings: TrainingSettings, device: torch.device, allowed: Tensor | None = None
    ) -> "Task":
        """The curated pairs of the `allowed` sites, and a sample of their other sites as negatives."""
        pairs = data[schema.ASSOCIATION.triple].edge_label_index
        allowed = torch.ones(data["Psite"].num_nodes, dtype=torch.bool) if allowed is None else allowed
        diseases, pairs = pairs[1].unique(), pairs[:, allowed[pairs[0]]]
        others = np.setdiff1d(allowed.nonzero().flatten(), pairs[0])
        background = np.random.default_rng(settings.seed).permutation(others)[: settings.dual_view.background_sites]
        return cls(data, torch.cat([pairs[0], torch.from_numpy(background)]).unique(), diseases, pairs, device)

    def matrix(self, pairs: Tensor, sites: Tensor) -> Tensor:
        """Boolean [sites, diseases]: which of them are among `pairs`."""
        rows = positions(sites, self.data["Psite"].num_nodes)[pairs[0]]
        columns = positions(self.diseases, self.data["Disease"].num_nodes)[pairs[1]]
        matrix = torch.zeros(len(sites), len(self.diseases), dtype=torch.bool)
        matrix[rows[rows >= 0], columns[rows >= 0]] = True
        return matrix

    def scorer(self, model: DualView, sites: Tensor) -> Callable[[], Tensor]:
        """Logits [sites, diseases] for any sites, from the training graph with those sites added to it."""
        together = torch.cat([self.sites, sites]).unique()
        context, rows = context_of(self.data, together, self.diseases, self.device), torch.searchsorted(together, sites)
        return torch.no_grad()(lambda: model.eval().logits(model(context)).cpu()[rows])

    def terms(self, model: DualView, sites: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Blocks of `sites`, each with the terms that `model.calibration` weighs: [block, diseases, terms]."""
        annotations, disease_counts = annotation_counts(self.data), self.matrix(self.pairs, self.sites).sum(0)
        for block in track(sites.split(SITES_PER_BLOCK), "scoring sites"):
            yield block, calibration_terms(self.scorer(model, block)(), annotations[block], disease_counts)

    def held_out(self, model: DualView, sites: Tensor) -> tuple[Tensor, Tensor]:
        """The terms of all of these sites' pairs, and which of the pairs are curated."""
        truth = self.matrix(self.data[schema.ASSOCIATION.triple].edge_label_index, sites)
        return torch.cat([terms for _, terms in self.terms(model, sites)]), truth


def train_dual_view(data: HeteroData, settings: TrainingSettings, device: torch.device) -> tuple[DualView, dict]:
    """One fit gives the number of epochs, the calibration and the metrics; a second, on all pairs, is returned."""
    pairs = data[schema.ASSOCIATION.triple].edge_label_index
    groups = gene_groups(data, "Psite")
    genes, diseases = len(np.unique(groups[pairs[0].numpy()])), len(pairs[1].unique())
    if genes < MIN_GENES or pairs.size(1) == len(pairs[0].unique()) * diseases:
        raise PhosKGError(
            f"The graph has curated associations on {genes} genes and {diseases} diseases. Training needs {MIN_GENES} "
            "genes or more, with different diseases: load PSP's Disease-associated_sites, PTMD or a table of your own."
        )
    parts = torch.from_numpy(split_groups(groups, pairs[0].numpy(), settings.seed))
    task = Task.of(data, settings, device, allowed=parts == TRAIN)
    model, run_epoch = _start(task, settings)
    sites = pairs[0, parts[pairs[0]] == VALIDATION].unique()
    truth, logits = task.matrix(pairs, sites).flatten(), task.scorer(model, sites)
    epochs = fit_with_early_stopping(
        model,
        run_epoch,
        lambda: average_precision_score(truth, logits().flatten()),
        settings.dual_view.epochs,
        settings.dual_view.patience,
        "dual-view",
    )
    calibration = fit_calibration(*task.held_out(model, (parts == VALIDATION).nonzero().flatten()), settings.seed)
    metrics = _test(*task.held_out(model, (parts == TEST).nonzero().flatten()), calibration) | {"epochs": epochs}

    model, run_epoch = _start(Task.of(data, settings, device), settings)
    for _ in track(range(epochs), "dual-view on all pairs"):
        run_epoch()
    model.calibration.copy_(calibration)
    return model.eval(), metrics


def _start(task: Task, settings: TrainingSettings) -> tuple[DualView, Callable[[], None]]:
    """A new model, and a function that trains it for one epoch."""
    seed_torch(settings.seed, task.device)
    options = settings.dual_view
    model = DualView(options, task.data["Disease"].x.size(1)).to(task.device)
    optimizer = torch.optim.Adam(model.parameters(), options.learning_rate, weight_decay=options.weight_decay)
    context = context_of(task.data, task.sites, task.diseases, task.device)
    known = task.matrix(task.pairs, task.sites).float().to(task.device)

    def run_epoch() -> None:
        optimizer.zero_grad()
        model.loss(model(context), known).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()

    return model, run_epoch


def _test(terms: Tensor, truth: Tensor, calibration: Tensor) -> dict:
    network, studied, common, _ = terms.movedim(-1, 0).numpy()
    held_out, scores = truth.numpy(), terms @ calibration
    by_count, by_fame = ranking_metrics(common, held_out), ranking_metrics(common + studied, held_out)
    return {
        "held_out": f"{held_out.sum():,} pairs, of {len(truth):,} sites on held-out genes x {truth.size(1)} diseases",
        "baseline_is": "the better of commonest disease first, and that times the site's annotations",
        "model": ranking_metrics(scores.numpy(), held_out),
        "baseline": {name: max(by_count[name], by_fame[name]) for name in by_fame},
        "network_alone": ranking_metrics(network, held_out),
        "mean_score": float(scores.sigmoid().mean()),
        "known_rate": float(held_out.mean()),
    }

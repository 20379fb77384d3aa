"""Train the ranker. A pair's features come from a graph without its fold, so no pair is evidence for itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from torch.nn import functional as F

from cypher.progress import track
from ml.association import folds
from ml.association.calibration import UNCALIBRATED, Proposal, Sample, calibrate
from ml.association.evidence import FEATURES, PATHS, Backdrop, Evidence
from ml.association.folds import Fold
from ml.association.known import merged
from ml.association.predictor import Predictor
from ml.association.ranker import Ranker, Weights, forward, inputs, pair_features
from ml.graph import Graph
from ml.settings import RankerSettings

RIVAL_DISEASES, RIVAL_SITES = 40, 24
SITES_WEIGHT = 0.3
BATCH = 128
MIN_STEPS_PER_EPOCH, MAX_STEPS = 10, 4000
CALIBRATION_PARTS = 5


@dataclass
class Examples:
    features: np.ndarray  # [pairs, 1 + rivals, features]
    targets: np.ndarray  # [pairs, 1 + rivals]: the log of how many pairs each stands for; or [pairs, 1], labels.
    weights: np.ndarray


def fit_ranker(graph: Graph, settings: RankerSettings, seed: int) -> Predictor:
    graph, rng = merged(graph), np.random.default_rng(seed)
    backdrop, examples, samples = Backdrop(graph), [], []
    for fold in track((fold for fold in _folds(graph, seed) if len(fold.test)), "folds"):
        evidence, test = _evidence(fold.train, backdrop), fold.test
        if "label" in test:
            features = pair_features(evidence, test.source.to_numpy(), test.target.to_numpy())
            examples.append(Examples(features[:, None], test[["label"]].to_numpy(), np.ones(len(test))))
        else:
            proposal = Proposal.of(fold.train)
            sample = Sample.of(fold, proposal, rng)
            sites, diseases, counts = _with_rivals(fold, proposal, rng)
            features = pair_features(evidence, np.append(sites, sample.sites), np.append(diseases, sample.diseases))
            papers = folds.first_papers(test)
            weights = np.where(papers == "", 1, papers.groupby(papers).transform("size") ** -0.5)
            examples.append(Examples(features[: sites.size].reshape(*sites.shape, -1), counts, weights))
            samples.append((sample, features[sites.size :]))

    def held_out_scores() -> Iterator[tuple[Sample, np.ndarray]]:
        for part in range(min(CALIBRATION_PARTS, len(samples))):
            others = [each for at, each in enumerate(examples) if at % CALIBRATION_PARTS != part]
            ranker = Ranker([], _fit(others, settings, seed))
            yield from ((sample, ranker.raw(features)) for sample, features in samples[part::CALIBRATION_PARTS])

    ranker = Ranker(_evidence(graph, backdrop), _fit(examples, settings, seed))
    return Predictor(graph, ranker, calibrate(held_out_scores()) if samples else UNCALIBRATED)


def _folds(graph: Graph, seed: int) -> Iterator[Fold]:
    """Without papers to go by, the ranker sees a new pair, a new site and a new gene in turn."""
    if folds.has_papers(graph):
        return folds.by_paper(graph, seed + 1)
    return chain(*(split(graph, seed + 1) for split in (folds.by_pair, folds.by_site, folds.by_gene)))


def _evidence(graph: Graph, backdrop: Backdrop) -> list[Evidence]:
    sides = [graph]
    if "label" in graph.pairs:
        sides.append(graph.with_edges(ASSOCIATED_WITH=graph.pairs.assign(label=1 - graph.pairs.label)))
    return [Evidence(each, backdrop) for each in sides]


def _with_rivals(fold: Fold, proposal: Proposal, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Each held-out pair, then other diseases for its site, then other sites for its disease."""
    width = 1 + RIVAL_DISEASES + RIVAL_SITES
    sites, diseases = (np.repeat(fold.test[[end]].to_numpy(), width, axis=1) for end in ("source", "target"))
    counts = np.zeros(sites.shape, np.float32)
    # The fold's rivals come from one pool, which keeps the number of distinct diseases small.
    pool = rng.choice(len(proposal.diseases), 10 * RIVAL_DISEASES, p=proposal.diseases)
    for ends, chances, rivals, drawn in (
        (diseases, proposal.diseases, slice(1, -RIVAL_SITES), rng.choice(pool, (len(sites), RIVAL_DISEASES))),
        (
            sites,
            proposal.sites,
            slice(-RIVAL_SITES, None),
            rng.choice(len(proposal.sites), (len(sites), RIVAL_SITES), p=proposal.sites),
        ),
    ):
        ends[:, rivals], counts[:, rivals] = drawn, -np.log(chances[drawn] * drawn.shape[1])
    counts[(fold.known[sites.ravel(), diseases.ravel()] > 0).reshape(sites.shape) & (np.arange(width) > 0)] = -50
    return sites, diseases, counts


def _fit(examples: list[Examples], settings: RankerSettings, seed: int) -> Weights:
    features, targets, weights = map(np.concatenate, zip(*(vars(each).values() for each in examples)))
    flat = features.reshape(-1, features.shape[2])
    is_path = np.arange(flat.shape[1]) % FEATURES < PATHS
    # Path counts have no natural unit: the logarithm starts to bend at a fifth of a typical one.
    typical = flat.sum(axis=0) / (flat > 0).sum(axis=0).clip(1)
    scale = {"scale": (np.where(is_path, 5 / typical.clip(1e-6), 1) * (typical > 0)).astype(np.float32)}
    x = torch.from_numpy(inputs(features, scale))
    mean, spread = x.mean((0, 1)), x.std((0, 1)).clamp(min=0.3)
    x, y, w = (x - mean) / spread, torch.tensor(targets).float(), torch.tensor(weights / weights.mean()).float()

    random = torch.Generator().manual_seed(seed)
    width, hidden = x.size(2), settings.hidden
    network = {
        "hidden": torch.randn(width, hidden, generator=random) / (3 * width) ** 0.5,
        "out": torch.randn(hidden, generator=random) / 100,
        **{name: torch.zeros(size) for name, size in {"bias": hidden, "direct": width, "constant": 1}.items()},
    }
    # A benchmark's labels are less noisy than what new papers report, and need less restraint.
    restraint = 0.5 if y.size(1) == 1 else 1
    dropout = torch.tensor(is_path * settings.dropout * restraint).float()
    optimizer = torch.optim.AdamW([each.requires_grad_() for each in network.values()], weight_decay=restraint)
    steps = int(min(settings.epochs * max(len(x) / BATCH, MIN_STEPS_PER_EPOCH), MAX_STEPS))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, settings.learning_rate, steps)
    for batch in torch.randint(len(x), (steps, BATCH), generator=random):
        kept = (torch.rand(BATCH, 1, width, generator=random) >= dropout) / (1 - dropout)
        optimizer.zero_grad()
        (_loss(forward(x[batch] * kept, network), y[batch]) * w[batch]).mean().backward()
        optimizer.step()
        schedule.step()

    found = {name: each.detach() for name, each in network.items()}
    found["hidden"], found["direct"] = found["hidden"] / spread[:, None], found["direct"] / spread
    found["bias"], found["constant"] = (
        found["bias"] - mean @ found["hidden"],
        found["constant"] - mean @ found["direct"],
    )
    return {name: each.numpy() for name, each in found.items()} | scale


def _loss(raw: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """With rivals: a softmax over the site's diseases, and one over the disease's sites."""
    if targets.size(1) == 1:
        return F.binary_cross_entropy_with_logits(raw, targets, reduction="none")[:, 0]
    diseases, sites = ((raw + targets)[:, 1:] - raw[:, :1]).split([RIVAL_DISEASES, RIVAL_SITES], 1)
    return F.softplus(diseases.logsumexp(1)) + SITES_WEIGHT * F.softplus(sites.logsumexp(1))

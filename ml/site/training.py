"""Fit GraphPhos to a split of proteins."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from torch.nn import functional as F

from cypher.progress import track
from ml.cache import EmbeddingCache
from ml.device import choose_device, seed_torch
from ml.fitting import Fitting
from ml.settings import TrainingSettings
from ml.site.homology import related
from ml.site.proteins import Protein, Split, residue_table, split_human
from ml.site.scoring import SiteScorer, protein_encoder
from ml.site.structure import Fold
from ml.workers import cluster

CPU_SAMPLE = 2500
MIN_SITES = 5
PROTEINS_PER_STEP = 8
MIN_STEPS = 50  # In an epoch, where there are proteins enough.
WARM_UP = 0.1


def training_split(proteins: list[Protein], settings: TrainingSettings) -> Split:
    size = settings.graphphos.proteins or (CPU_SAMPLE if choose_device(settings.device).type == "cpu" else None)
    return restricted(split_human(proteins, size, settings.seed), settings)


def restricted(split: Split, settings: TrainingSettings) -> Split:
    """Without what the settings `split` and `plddt` keep out of training."""
    options, train = settings.graphphos, split.train
    if options.split == "family":
        sequences = ([protein.sequence for protein in part] for part in (train, split.validation + split.test))
        train = [protein for protein, relative in zip(train, related(*sequences)) if not relative]
    if options.plddt != "all":
        folded = sorted((each for each in train if each.structure), key=lambda each: Fold(each).confidence.mean())
        unused = set(folded[: len(folded) // 2] if options.plddt == "high" else folded[len(folded) // 2 :])
        train = [without_structure(protein) if protein in unused else protein for protein in train]
    return replace(split, train=train)


def without_structure(protein: Protein) -> Protein:
    return replace(protein, structure=b"", backbone=b"")


def has_enough(*parts: list[Protein]) -> bool:
    tables = map(residue_table, parts)
    return all(min(table.known.sum(), (~table.known).sum()) >= MIN_SITES for table in tables)


def fit_graphphos(
    split: Split, library: list[str], settings: TrainingSettings, cache: EmbeddingCache, checkpoint: Path | None = None
) -> SiteScorer:
    """Stopped and calibrated on the validation proteins. `library` is the sequences that a PSSM is built from."""
    options, device = settings.graphphos, choose_device(settings.device)
    encode = protein_encoder(options, device, cache)
    for _ in track(encode.each([protein.sequence for protein in split.train]), "embedding proteins", len(split.train)):
        pass
    seed_torch(settings.seed, device)
    scorer = SiteScorer.untrained(options, encode, library)
    model, train, validation = scorer.model, split.train, residue_table(split.validation)
    judged = validation.residue.isin(list(options.residues)).to_numpy()
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=options.weight_decay, fused=True)
    scaler = torch.amp.GradScaler(device.type, enabled=device.type == "cuda")
    steps = -(-len(train) // int(np.clip(len(train) // MIN_STEPS, 1, PROTEINS_PER_STEP)))

    def run_epoch(epoch: int) -> None:
        for step, rows in enumerate(torch.randperm(len(train)).tensor_split(steps)):
            done = (epoch - 1 + (step + 0.5) / steps) / options.epochs
            optimizer.param_groups[0]["lr"] = options.learning_rate * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            batch = [train[row] for row in rows]
            labels = torch.tensor(np.concatenate([each.known for each in batch]), dtype=torch.float32, device=device)
            counted = np.isin(np.concatenate([each.letters for each in batch]), list(options.residues))
            dropped = torch.rand(len(batch)) < options.structure_dropout
            inputs = list(
                scorer.inputs([without_structure(each) if drop else each for each, drop in zip(batch, dropped)])
            )
            optimizer.zero_grad()
            logits = model(inputs)
            loss = F.binary_cross_entropy_with_logits(logits, labels, labels.new_tensor(counted), reduction="sum")
            scaler.scale(loss / (100 * len(batch))).backward()  # A protein has about a hundred candidates.
            scaler.unscale_(optimizer)
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
            scaler.step(optimizer)
            scaler.update()

    def logits() -> np.ndarray:
        with cluster(None):  # Their embeddings are cached here.
            return torch.cat(list(scorer.logits(split.validation, "validating"))).numpy()[judged]

    known = validation.known[judged]
    Fitting(model, optimizer, checkpoint).run(
        run_epoch, lambda: average_precision_score(known, logits()), options.epochs, options.patience
    )
    platt = LogisticRegression().fit(logits()[:, None], known)
    model.calibration.copy_(torch.tensor([platt.coef_[0, 0], platt.intercept_[0]]))
    return scorer

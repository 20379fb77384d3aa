"""Train GraphPhos on a sample of the graph's proteins, measure it on held-out ones, and score proteins with it."""

import re

import numpy as np
import pandas as pd
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, matthews_corrcoef, roc_auc_score
from torch import Tensor
from torch.nn import functional as F
from torch_geometric.data import HeteroData

from cypher import schema
from cypher.progress import track
from ml.device import seed_torch
from ml.encoders import ProteinEncoder
from ml.fitting import fit_with_early_stopping
from ml.settings import TrainingSettings
from ml.site.graphphos import GraphPhos, candidate_positions
from ml.splits import TEST, TRAIN, VALIDATION, gene_groups, split_groups

MIN_SITES = 5
PROTEINS_PER_STEP = 8


class Proteins:
    """The export's proteins by row, and the split of a seeded sample of the human ones."""

    def __init__(self, data: HeteroData, settings: TrainingSettings) -> None:
        self.store, self.known = data["Protein"], set(data["Psite"].canonical_id)
        self.scorable = np.array(
            ["-" not in id and bool(re.search("[STY]", text)) for id, text in zip(self.store.ids, self.store.sequence)]
        )
        human = np.flatnonzero(self.scorable & (np.array(self.store.organism) == schema.HUMAN))
        folded = np.intersect1d(human, np.flatnonzero(self.store.structure_ptr.diff().numpy()))
        shuffle, size = np.random.default_rng(settings.seed).permutation, settings.graphphos.proteins
        sample = shuffle(human)[:size]
        parts = split_groups(gene_groups(data, "Protein"), sample, settings.seed)
        # Validation and test stay uniform samples. Structures may be scarce, so training takes more of them.
        extra = shuffle(folded)[: size // 4]
        self.train = np.union1d(sample[parts[sample] == TRAIN], extra[parts[extra] == TRAIN])
        self.validation, self.test = (sample[parts[sample] == part] for part in (VALIDATION, TEST))

    def structure(self, row: int) -> Tensor | None:
        start, end = self.store.structure_ptr[row : row + 2]
        return self.store.structure[start:end] if end > start else None

    def residues(self, rows: np.ndarray) -> pd.DataFrame:
        """Each S, T and Y of these proteins, in the order of the model's logits."""
        cells = [
            (row, id, position, sequence[position - 1], f"{id}_{sequence[position - 1]}{position}" in self.known)
            for row in rows
            for id, sequence in [(self.store.ids[row], self.store.sequence[row])]
            for position in candidate_positions(sequence)
        ]
        return pd.DataFrame(cells, columns=["row", "protein", "position", "residue", "known"])

    @torch.no_grad()
    def logits(self, model: GraphPhos, encode: ProteinEncoder, rows: np.ndarray) -> Tensor:
        model.eval()
        found = [torch.empty(0)]
        for row in track(rows, "scoring proteins"):
            sequence = self.store.sequence[row]
            found.append(model(sequence, encode(sequence), self.structure(row)).cpu())
        return torch.cat(found)


def train_graphphos(
    data: HeteroData, settings: TrainingSettings, encode: ProteinEncoder
) -> tuple[GraphPhos, dict] | None:
    """None if the graph has too few human sequences with sites."""
    proteins, options, device = Proteins(data, settings), settings.graphphos, encode.device
    train, validation, test = map(proteins.residues, (proteins.train, proteins.validation, proteins.test))
    if min(min(part.known.sum(), len(part) - part.known.sum()) for part in (train, validation, test)) < MIN_SITES:
        return None
    sequences = proteins.store.sequence
    widths = {
        encode(sequences[row]).size(1) for row in track([*proteins.train, *proteins.validation], "embedding proteins")
    }
    labels = {row: torch.tensor(known.to_numpy(np.float32), device=device) for row, known in train.groupby("row").known}
    seed_torch(settings.seed, device)
    rng = np.random.default_rng(settings.seed)
    model = GraphPhos(options, widths.pop()).to(device)
    optimizer = torch.optim.AdamW(model.parameters(), options.learning_rate)

    def run_epoch() -> None:
        order = rng.permutation(proteins.train)
        for start in range(0, len(order), PROTEINS_PER_STEP):
            optimizer.zero_grad()
            for row in order[start : start + PROTEINS_PER_STEP]:
                structure = proteins.structure(row) if rng.random() >= options.structure_dropout else None
                logits = model(sequences[row], encode(sequences[row]), structure)
                F.binary_cross_entropy_with_logits(logits, labels[row], reduction="sum").backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimizer.step()

    def validate() -> float:
        return average_precision_score(validation.known, proteins.logits(model, encode, proteins.validation))

    epochs = fit_with_early_stopping(model, run_epoch, validate, options.epochs, options.patience, "GraphPhos")
    logits = proteins.logits(model, encode, proteins.validation)
    platt = LogisticRegression().fit(logits[:, None], validation.known)
    model.calibration.copy_(torch.tensor([platt.coef_[0, 0], platt.intercept_[0]]))

    rates = train.groupby("residue").known.mean().reindex(list("STY"), fill_value=0)
    scores = model.probabilities(proteins.logits(model, encode, proteins.test)).numpy()
    return model, {
        "held_out": f"{test.known.sum():,} known sites in {len(test):,} S, T, Y of {len(proteins.test):,} proteins",
        "baseline_is": "the training rate of the residue's letter",
        "model": _metrics(test, scores, validation, model.probabilities(logits).numpy()),
        "baseline": _metrics(test, test.residue.map(rates), validation, validation.residue.map(rates)),
        "mean_score": float(scores.mean()),
        "known_rate": float(test.known.mean()),
        "epochs": epochs,
    }


def _metrics(test: pd.DataFrame, scores: np.ndarray, validation: pd.DataFrame, validation_scores: np.ndarray) -> dict:
    cuts = np.unique(np.quantile(validation_scores, np.linspace(0.5, 0.99, 50)))
    cut = max(cuts, key=lambda cut: matthews_corrcoef(validation.known, validation_scores >= cut))
    return {
        "AUC": float(roc_auc_score(test.known, scores)),
        "AP": float(average_precision_score(test.known, scores)),
        "MCC": float(matthews_corrcoef(test.known, scores >= cut)),
    }


def score_disease_proteins(
    model: GraphPhos, data: HeteroData, settings: TrainingSettings, encode: ProteinEncoder
) -> pd.DataFrame:
    """Every S, T and Y of the canonical proteins that have a curated disease site."""
    proteins = Proteins(data, settings)
    labelled = data[schema.ASSOCIATION.triple].edge_label_index[0].tolist()
    entries = {data["Psite"].ids[site].rsplit("_", 1)[0].partition("-")[0] for site in labelled}
    rows = np.flatnonzero(proteins.scorable & np.isin(proteins.store.ids, list(entries)))
    table = proteins.residues(rows)
    table["score"] = model.probabilities(proteins.logits(model, encode, rows)).double().numpy()
    table["structure_used"] = table.row.isin([row for row in rows.tolist() if proteins.structure(row) is not None])
    table["seen_in_training"] = table.row.isin(proteins.train)
    return table.drop(columns=["row", "known"])

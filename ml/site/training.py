"""Train GraphPhos on a sample of the graph's proteins, measure it on held-out ones, and score proteins with it."""

import numpy as np
import pandas as pd
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, matthews_corrcoef, roc_auc_score
from torch import Tensor
from torch.nn import functional as F

from cypher import schema
from cypher.progress import track
from ml.association.folds import parts
from ml.association.known import symbols
from ml.device import seed_torch
from ml.encoders import ProteinEncoder
from ml.fitting import fit_with_early_stopping
from ml.graph import Graph
from ml.settings import TrainingSettings
from ml.site.graphphos import GraphPhos, candidate_positions
from ml.site.scoring import SiteScorer

MIN_SITES = 5
PROTEINS_PER_STEP = 8


class Proteins:
    """The graph's proteins by row, and the split of a seeded sample of the human ones."""

    def __init__(self, graph: Graph, settings: TrainingSettings) -> None:
        self.table = table = graph.nodes["Protein"]
        self.known = set(graph.sites.canonical_id)
        self.scorable = (~table.id.str.contains("-") & table.sequence.str.contains("[STY]")).to_numpy(bool)
        human = np.flatnonzero(self.scorable & (table.organism == schema.HUMAN))
        folded = np.intersect1d(human, np.flatnonzero(table.structure.map(len)))
        shuffle, size = np.random.default_rng(settings.seed).permutation, settings.graphphos.proteins
        sample = shuffle(human)[:size]
        test, validation, *_ = parts(symbols(table), settings.seed, 7)
        # Validation and test stay uniform samples. Structures may be scarce, so training takes more of them.
        both = np.union1d(sample, shuffle(folded)[: size // 4])
        self.train = both[~(test | validation)[both]]
        self.validation, self.test = sample[validation[sample]], sample[test[sample]]

    def residues(self, rows: np.ndarray) -> pd.DataFrame:
        """Each S, T and Y of these proteins, in the order of the model's logits."""
        cells = [
            (row, id, position, sequence[position - 1], f"{id}_{sequence[position - 1]}{position}" in self.known)
            for row, id, sequence in self.table.loc[rows, ["id", "sequence"]].itertuples()
            for position in candidate_positions(sequence)
        ]
        return pd.DataFrame(cells, columns=["row", "protein", "position", "residue", "known"])

    @torch.no_grad()
    def logits(self, scorer: SiteScorer, rows: np.ndarray) -> Tensor:
        scorer.model.eval()
        proteins = track(self.table.loc[rows, ["sequence", "structure"]].to_numpy(), "scoring proteins")
        return torch.cat([torch.empty(0), *(scorer.logits(*protein).cpu() for protein in proteins)])


def train_graphphos(graph: Graph, settings: TrainingSettings, encode: ProteinEncoder) -> tuple[SiteScorer, dict] | None:
    """None if the graph has too few human sequences with sites."""
    proteins, options, device = Proteins(graph, settings), settings.graphphos, encode.device
    train, validation, test = map(proteins.residues, (proteins.train, proteins.validation, proteins.test))
    if min(min(part.known.sum(), len(part) - part.known.sum()) for part in (train, validation, test)) < MIN_SITES:
        return None
    sequences, structures = proteins.table.sequence, proteins.table.structure
    widths = {
        encode(sequences[row]).size(1) for row in track([*proteins.train, *proteins.validation], "embedding proteins")
    }
    labels = {row: torch.tensor(known.to_numpy(np.float32), device=device) for row, known in train.groupby("row").known}
    seed_torch(settings.seed, device)
    rng = np.random.default_rng(settings.seed)
    model = GraphPhos(options, widths.pop()).to(device)
    scorer, optimizer = SiteScorer(model, encode), torch.optim.AdamW(model.parameters(), options.learning_rate)

    def run_epoch() -> None:
        order = rng.permutation(proteins.train)
        for start in range(0, len(order), PROTEINS_PER_STEP):
            optimizer.zero_grad()
            for row in order[start : start + PROTEINS_PER_STEP]:
                logits = scorer.logits(
                    sequences[row], structures[row] if rng.random() >= options.structure_dropout else b""
                )
                F.binary_cross_entropy_with_logits(logits, labels[row], reduction="sum").backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimizer.step()

    def validate() -> float:
        return average_precision_score(validation.known, proteins.logits(scorer, proteins.validation))

    epochs = fit_with_early_stopping(model, run_epoch, validate, options.epochs, options.patience, "GraphPhos")
    logits = proteins.logits(scorer, proteins.validation)
    platt = LogisticRegression().fit(logits[:, None], validation.known)
    model.calibration.copy_(torch.tensor([platt.coef_[0, 0], platt.intercept_[0]]))

    rates = train.groupby("residue").known.mean().reindex(list("STY"), fill_value=0)
    scores = model.probabilities(proteins.logits(scorer, proteins.test)).numpy()
    return scorer, {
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


def score_disease_proteins(scorer: SiteScorer, graph: Graph, settings: TrainingSettings) -> pd.DataFrame:
    """Every S, T and Y of the canonical proteins that have a curated disease site."""
    proteins = Proteins(graph, settings)
    entries = graph.sites.protein[graph.pairs.source].str.replace("-.*", "", regex=True)
    rows = np.flatnonzero(proteins.scorable & proteins.table.id.isin(entries))
    table = proteins.residues(rows)
    table["score"] = scorer.model.probabilities(proteins.logits(scorer, rows)).double().numpy()
    table["structure_used"] = table.row.map(proteins.table.structure.map(bool))
    table["seen_in_training"] = table.row.isin(proteins.train)
    return table.drop(columns=["row", "known"])

"""Judge a trained GraphPhos on held-out proteins, beside the rate of each residue's letter."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, matthews_corrcoef, roc_auc_score

from ml.site.proteins import RESIDUES, Protein, Split, residue_table
from ml.site.scoring import SiteScorer

MODEL, BASELINE = "graphphos", "letter-rate"


@dataclass
class Fitted:
    scorer: SiteScorer
    split: Split

    def __post_init__(self) -> None:
        self.rates = (
            residue_table(self.split.train).groupby("residue").known.mean().reindex(list(RESIDUES), fill_value=0)
        )
        self.validation = self._scored(self.split.validation)

    def _scored(self, proteins: list[Protein]) -> pd.DataFrame:
        return residue_table(proteins).assign(score=self.scorer.scores(proteins))

    def judged(self, proteins: list[Protein], residues: str = RESIDUES) -> dict[str, pd.DataFrame]:
        """The model's scores and the baseline's, each with its calls."""
        parts = [part[part.residue.isin(list(residues))] for part in (self._scored(proteins), self.validation)]
        trivial = (part.assign(score=part.residue.map(self.rates)) for part in parts)
        return {MODEL: _called(*parts), BASELINE: _called(*trivial)}


def measure_graphphos(scorer: SiteScorer, split: Split) -> dict:
    tables = Fitted(scorer, split).judged(split.test)
    test = tables[MODEL]
    return {
        "held_out": f"{test.known.sum():,} known sites in {len(test):,} S, T, Y of {len(split.test):,} proteins",
        "baseline_is": "the training rate of the residue's letter",
        "model": site_metrics(test),
        "baseline": site_metrics(tables[BASELINE]),
        "mean_score": float(test.score.mean()),
        "known_rate": float(test.known.mean()),
    }


def _called(test: pd.DataFrame, validation: pd.DataFrame) -> pd.DataFrame:
    """`test` with a yes or no, at the threshold that gives `validation` its best MCC."""
    cuts = np.unique(np.quantile(validation.score, np.linspace(0.5, 0.99, 50)))
    cut = max(cuts, key=lambda cut: matthews_corrcoef(validation.known, validation.score >= cut))
    return test.assign(called=test.score >= cut)


def site_metrics(table: pd.DataFrame) -> dict[str, float]:
    return {
        "AUC": float(roc_auc_score(table.known, table.score)),
        "AP": float(average_precision_score(table.known, table.score)),
        "MCC": float(matthews_corrcoef(table.known, table.called)),
    }

"""From the network's logits to the log odds that a pair is curated.

The network trains on balanced classes, which inflates its scores, and its attention averages over neighbours, so it
cannot tell a well-studied site from an obscure one. A logistic regression on validation genes mends both.
"""

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from torch_geometric.data import HeteroData

TERMS = 4
NEGATIVES = 300_000
_ANNOTATIONS = ("rev_PHOSPHORYLATES", "HAS_FUNCTION", "REGULATES")


def annotation_counts(data: HeteroData) -> Tensor:
    """Each site's number of kinases, functions and processes."""
    return torch.cat([data[name].edge_index[0] for name in _ANNOTATIONS]).bincount(minlength=data["Psite"].num_nodes)


def calibration_terms(logits: Tensor, annotations: Tensor, disease_counts: Tensor) -> Tensor:
    """[sites, diseases], [sites] and [diseases] to [sites, diseases, TERMS]; the last term is constant."""
    terms = logits, annotations.log1p()[:, None], disease_counts.log1p(), torch.ones(())
    return torch.stack(torch.broadcast_tensors(*terms), dim=-1)


def fit_calibration(terms: Tensor, truth: Tensor, seed: int) -> Tensor:
    """The weight of each term."""
    x, y = terms.flatten(0, 1)[:, :-1].numpy(), truth.flatten().numpy()
    share = min(1, NEGATIVES / len(y))
    kept = y | (np.random.default_rng(seed).random(len(y)) < share)
    fitted = LogisticRegression().fit(x[kept], y[kept])
    return torch.tensor([*fitted.coef_[0], fitted.intercept_[0] + np.log(share)], dtype=torch.float32)

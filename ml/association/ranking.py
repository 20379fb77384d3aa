"""The top few uncurated pairs for each site and each disease, without holding all pairs."""

import numpy as np
import pandas as pd
import torch
from scipy.special import expit
from torch import Tensor
from torch_geometric.data import HeteroData

from cypher.schema import HUMAN
from ml.association.dual_view import DualView
from ml.association.training import Task
from ml.settings import TrainingSettings


def rank_associations(
    model: DualView, data: HeteroData, settings: TrainingSettings, device: torch.device
) -> pd.DataFrame:
    """`site`, `disease`, `score`, `rank_for_site` and `rank_for_disease`, but for no other species' sites."""
    task = Task.of(data, settings, device)
    sites = torch.from_numpy(np.flatnonzero(np.isin(data["Psite"].organism, [HUMAN, ""])))
    curated = torch.cat([task.pairs, _through_orthologs(task.pairs, data.orthologs)], dim=1)
    columns = torch.arange(len(task.diseases))
    best_logits, best_sites = torch.empty(len(columns), 0), torch.empty(len(columns), 0, dtype=torch.long)
    for_sites = []
    for block, terms in task.terms(model, sites):
        logits = (terms @ model.calibration.cpu()).masked_fill(task.matrix(curated, block), -torch.inf)
        top, chosen = _top(logits, columns.expand_as(logits), settings.top_per_site)
        for_sites.append(_table(block[:, None], chosen, top, "rank_for_site"))
        rivals = torch.cat([best_sites, block.expand(len(columns), -1)], dim=1)
        best_logits, best_sites = _top(torch.cat([best_logits, logits.T], dim=1), rivals, settings.top_per_disease)
    for_diseases = _table(best_sites, columns[:, None], best_logits, "rank_for_disease")
    table = pd.concat(for_sites).merge(for_diseases, how="outer", on=["site", "disease", "logit"])
    table["site"] = np.array(data["Psite"].ids, dtype=object)[table.site]
    table["disease"] = np.array(data["Disease"].ids, dtype=object)[task.diseases.numpy()[table.disease]]
    table["score"] = expit(table.pop("logit").astype(float))
    return table


def _through_orthologs(pairs: Tensor, orthologs: Tensor) -> Tensor:
    curated = pd.DataFrame(pairs.T.numpy(), columns=["site", "disease"])
    twins = pd.DataFrame(orthologs.T.numpy(), columns=["site", "human"])
    return torch.tensor(curated.merge(twins)[["human", "disease"]].to_numpy().T)


def _top(logits: Tensor, names: Tensor, count: int) -> tuple[Tensor, Tensor]:
    top, at = logits.topk(min(count, logits.size(1)))
    return top, names.gather(1, at)


def _table(sites: Tensor, diseases: Tensor, logits: Tensor, rank: str) -> pd.DataFrame:
    cells = torch.broadcast_tensors(sites, diseases, logits, torch.arange(1, logits.size(1) + 1))
    table = pd.DataFrame(
        {name: x[logits.isfinite()].numpy() for name, x in zip(["site", "disease", "logit", rank], cells)}
    )
    return table.astype({rank: "Int64"})

"""GraphPhos: GraphSAGE over the contact graph and convolutions over a language model, into two dense layers."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch_geometric.nn import SAGEConv

from ml.device import half_precision
from ml.residues import PAD, tokens
from ml.settings import FEATURE_WIDTHS, GraphPhosSettings
from ml.site.features import ResidueGraph
from ml.site.proteins import Protein

REACH = 7  # Of the wide convolution, and so the gap between proteins in a batch.
REGIONS = (16, 64, 10**6)
ROWS_IN_STEPS_OF = 256  # The CPU's kernels are compiled anew for each shape.


@dataclass
class Inputs:
    protein: Protein
    embedding: Tensor  # [residues, width]
    chain: ResidueGraph
    folded: ResidueGraph | None


class GraphPhos(nn.Module):
    calibration: Tensor

    def __init__(self, settings: GraphPhosSettings, embedding_width: int) -> None:
        super().__init__()
        self.settings, hidden, blocks = settings, settings.hidden, 0
        if settings.modules != "language":
            features = sum(FEATURE_WIDTHS[group] for group in settings.groups)
            self.sage = nn.ModuleList([SAGEConv(features, hidden), SAGEConv(hidden, hidden)])
            self.norms = nn.ModuleList(nn.LayerNorm(hidden) for _ in self.sage)
            blocks += 1
        if settings.modules != "sage":
            if settings.projection:
                self.project = nn.Linear(embedding_width, settings.projection)
                self.letters = nn.Parameter(0.3 * torch.randn(PAD + 1, settings.projection))
            self.narrow = nn.Conv1d(settings.projection or embedding_width, hidden, 5)
            self.wide = nn.Conv1d(hidden, hidden, 2 * REACH + 1)
            if settings.regions:
                self.regions = nn.Linear(len(REGIONS) * hidden + 3, hidden)
            blocks += 1 + 2 * settings.regions
        self.dense = nn.Sequential(
            nn.Linear(blocks * hidden, hidden), nn.ReLU(), nn.Dropout(settings.dropout), nn.Linear(hidden, 1)
        )
        self.register_buffer("calibration", torch.tensor([1.0, 0.0]))

    def forward(self, batch: list[Inputs]) -> Tensor:
        """Uncalibrated logits for each S, T and Y of each protein, in order."""
        counts = [len(each.protein.candidates) for each in batch]
        context = self._language(batch) if self.settings.modules != "sage" else self._here(torch.empty(sum(counts), 0))
        if self.settings.modules == "language":
            return self.dense(context)[:, 0]
        logits = list(self._logits([(each.protein, each.chain) for each in batch], context).split(counts))
        for at, (each, own) in enumerate(zip(batch, context.split(counts))):
            if each.folded:
                # Proteins with structures are the well-studied ones. So a structure may reorder a protein's residues,
                # but never lift their mean.
                folded = self._logits([(each.protein, each.folded)], own)
                logits[at] = folded - folded.mean() + logits[at].mean()
        return torch.cat(logits)

    def probabilities(self, logits: Tensor) -> np.ndarray:
        slope, intercept = self.calibration.cpu()
        return (slope * logits.cpu() + intercept).sigmoid().double().numpy()

    def _here(self, values: Tensor | np.ndarray) -> Tensor:
        return torch.as_tensor(values, device=self.calibration.device)

    def _logits(self, graphs: list[tuple[Protein, ResidueGraph]], context: Tensor) -> Tensor:
        starts = np.cumsum([0, *(len(graph.x) for _, graph in graphs)])
        x = self._here(torch.cat([graph.x for _, graph in graphs]))
        edges = self._here(torch.cat([graph.edge_index + start for (_, graph), start in zip(graphs, starts)], dim=1))
        at = self._here(np.concatenate([protein.candidates - 1 + start for (protein, _), start in zip(graphs, starts)]))
        x = self.norms[0](self.sage[0](x, edges).relu())
        # The second layer is needed at the candidates alone.
        number = self._here(torch.full((len(x),), -1)).index_put((at,), self._here(torch.arange(len(at))))
        edges = torch.stack([edges[0], number[edges[1]]])
        x = self.norms[1](self.sage[1]((x, x.index_select(0, at)), edges[:, edges[1] >= 0]).relu())
        return self.dense(torch.cat([x, context], dim=1))[:, 0]

    def _language(self, batch: list[Inputs]) -> Tensor:
        """[candidates, blocks * hidden]. The proteins lie end to end, with zeros between them."""
        lengths = np.array([len(each.embedding) for each in batch])
        ends = np.cumsum(lengths + REACH)
        counts = [len(each.protein.candidates) for each in batch]
        start, end = (self._here(np.repeat(bounds, counts))[:, None] for bounds in (ends - lengths, ends))
        at = start + self._here(np.concatenate([each.protein.candidates - 1 for each in batch]))[:, None]
        x = self._narrow(batch, ends)
        around = _rows(x, at + self._here(torch.arange(-REACH, REACH + 1)))
        blocks = [F.linear(around.flatten(1), self.wide.weight.transpose(1, 2).flatten(1), self.wide.bias).relu()]
        if self.settings.regions:
            sums, radii = x.cumsum(0), self._here(torch.tensor(REGIONS))
            before, last = torch.maximum(at - radii, start) - 1, torch.minimum(at + radii, end - 1)
            means = (_rows(sums, last) - _rows(sums, before)) / (last - before)[..., None]
            place = torch.cat([at - start + 1, end - at, end - start], dim=1).log() / 2 - 2.5
            blocks += [around[:, REACH], self.regions(torch.cat([means.flatten(1), place], dim=1)).relu()]
        return torch.cat(blocks, dim=1)

    def _narrow(self, batch: list[Inputs], ends: np.ndarray) -> Tensor:
        """[rows, hidden]: the layers that see every residue. They are most of the work, and train in 16 bits."""
        device, rows = self.calibration.device, -(-(ends[-1] + REACH) // ROWS_IN_STEPS_OF) * ROWS_IN_STEPS_OF
        precision = half_precision(device) if self.training else None
        x, letters = torch.zeros(rows, batch[0].embedding.size(1), dtype=precision), torch.full((rows,), PAD)
        for each, end in zip(batch, ends):
            own = slice(end - len(each.embedding), end)
            x[own], letters[own] = each.embedding, tokens(each.protein.sequence)
        x, letters = F.layer_norm(x.to(device), x.shape[1:]), letters.to(device)
        inside = (letters != PAD)[:, None].to(x.dtype)
        kept = F.dropout(torch.ones(x.size(1), device=device), self.settings.dropout / 2, self.training)
        with torch.autocast(device.type, precision, enabled=bool(precision)):
            if self.settings.projection:
                x = F.linear(x, self.project.weight * kept, self.project.bias)
                x = (x + F.embedding(letters, self.letters.to(x.dtype))).relu() * inside
            else:
                x = x * kept
            # As an image with its channels last, which is how `x` lies in memory.
            x = F.conv2d(x.T[None, :, None], self.narrow.weight[:, :, None], self.narrow.bias, padding=(0, 2))
        return (x[0, :, 0].T * inside).float().relu()


def _rows(x: Tensor, index: Tensor) -> Tensor:
    """`x[index]`, with a far faster gradient."""
    return x.index_select(0, index.ravel()).view(*index.shape, x.size(1))

"""GraphPhos: GraphSAGE over the contact graph and convolutions over a language model, into two dense layers."""

import torch
from torch import Tensor, nn
from torch_geometric.nn import SAGEConv

from ml.settings import GraphPhosSettings
from ml.site.features import FEATURES, ResidueGraph, residue_graph


class GraphPhos(nn.Module):
    calibration: Tensor

    def __init__(self, settings: GraphPhosSettings, embedding_width: int) -> None:
        super().__init__()
        hidden = settings.hidden
        self.sage = nn.ModuleList([SAGEConv(FEATURES, hidden), SAGEConv(hidden, hidden)])
        self.norms = nn.ModuleList(nn.LayerNorm(hidden) for _ in self.sage)
        self.embedding_norm = nn.LayerNorm(embedding_width, elementwise_affine=False)
        self.convolutions = nn.Sequential(
            nn.Dropout1d(settings.dropout),
            nn.Conv1d(embedding_width, hidden, 5, padding="same"),
            nn.ReLU(),
            nn.Conv1d(hidden, hidden, 15, padding="same"),
            nn.ReLU(),
        )
        self.dense = nn.Sequential(
            nn.Linear(2 * hidden, hidden), nn.ReLU(), nn.Dropout(settings.dropout), nn.Linear(hidden, 1)
        )
        self.register_buffer("calibration", torch.tensor([1.0, 0.0]))

    def forward(self, sequence: str, embedding: Tensor, structure: Tensor | None) -> Tensor:
        """Uncalibrated logits for each S, T and Y, in order. `embedding` is [residues, width]."""
        device = self.calibration.device
        at = torch.tensor(candidate_positions(sequence), device=device) - 1
        context = self.convolutions(self.embedding_norm(embedding.to(device).float()).T).T[at]
        logits = self._logits(residue_graph(sequence), context, at)
        if structure is None:
            return logits
        # Proteins with structures are the well-studied ones. So a structure may reorder a protein's residues, but
        # never lift their mean.
        folded = self._logits(residue_graph(sequence, structure), context, at)
        return folded - folded.mean() + logits.mean()

    def probabilities(self, logits: Tensor) -> Tensor:
        slope, intercept = self.calibration.cpu()
        return (slope * logits.cpu() + intercept).sigmoid()

    def _logits(self, graph: ResidueGraph, context: Tensor, at: Tensor) -> Tensor:
        x, edges = graph.x.to(at.device), graph.edge_index.to(at.device)
        for sage, norm in zip(self.sage, self.norms):
            x = norm(sage(x, edges).relu())
        return self.dense(torch.cat([x[at], context], dim=1)).squeeze(1)


def candidate_positions(sequence: str) -> list[int]:
    return [position for position, residue in enumerate(sequence, 1) if residue in "STY"]

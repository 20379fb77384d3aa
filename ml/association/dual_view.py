"""CDVGL-PDA: an RGAT view and an HGT view, held together by InfoNCE, fused by attention and scored by ComplEx."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cypher import schema
from ml.association.context import ENDS, Context
from ml.association.layers import HGTLayer, RGATLayer, RGCNLayer, States
from ml.residues import blosum62
from ml.settings import DualViewSettings

LABELS = [node.label for node in schema.NODES]
SITES_PER_PASS = 512
CONTRAST_BATCH = 4096
LAYERS = {"rgat": RGATLayer, "hgt": HGTLayer, "rgcn": RGCNLayer}


class SiteEncoder(nn.Module):
    """Residue tokens [sites, 71] to [sites, width], by a BiGRU over each side of the site."""

    blosum: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("blosum", blosum62())
        self.position = nn.Parameter(torch.randn(2 * schema.WINDOW_RADIUS + 1, self.blosum.size(1)) * 0.02)
        self.project = nn.Linear(self.blosum.size(1), width)
        self.left = nn.GRU(width, width // 2, bidirectional=True)
        self.right = nn.GRU(width, width // 2, bidirectional=True)
        self.out = nn.Linear(2 * width, width)

    def forward(self, windows: Tensor) -> Tensor:
        return torch.cat([self._encode(part) for part in windows.split(SITES_PER_PASS)])

    def _encode(self, windows: Tensor) -> Tensor:
        steps = self.blosum[windows.T.long()] + self.position[:, None]
        left = self.summarise(self.left, steps[: schema.WINDOW_RADIUS + 1])
        return self.out(torch.cat([left, self.summarise(self.right, steps[schema.WINDOW_RADIUS :])], dim=1))

    def summarise(self, gru: nn.GRU, steps: Tensor) -> Tensor:
        """`gru(project(steps))`, averaged. Folding the projection into the GRU's weights saves half of the work."""
        weights, own = [], list(gru.parameters())
        for to_input, to_hidden, input_bias, hidden_bias in own[:4], own[4:]:
            weights += [
                to_input @ self.project.weight,
                to_hidden,
                to_input @ self.project.bias + input_bias,
                hidden_bias,
            ]
        start = steps.new_zeros(2, steps.size(1), gru.hidden_size)
        return torch.gru(steps, start, weights, True, 1, 0.0, self.training, True, False)[0].mean(0)


class FlatSiteEncoder(nn.Module):
    """The ablation of `SiteEncoder`: one linear map of the window's BLOSUM62 rows."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.blosum = nn.Embedding.from_pretrained(blosum62())
        self.out = nn.Linear((2 * schema.WINDOW_RADIUS + 1) * self.blosum.embedding_dim, width)

    def forward(self, windows: Tensor) -> Tensor:
        return self.out(self.blosum(windows.long()).flatten(1))


class DualView(nn.Module):
    def __init__(self, settings: DualViewSettings, text_width: int) -> None:
        super().__init__()
        self.settings = settings
        hidden, site_encoder = settings.hidden, SiteEncoder if settings.gru else FlatSiteEncoder
        self.inputs = nn.ModuleDict(
            {
                label: site_encoder(settings.inputs) if label == "Psite" else nn.Linear(text_width, settings.inputs)
                for label in LABELS
            }
        )
        # Only sites and diseases are read from the last layer, so it computes nothing else.
        shapes = [
            (
                hidden if depth else settings.inputs,
                hidden,
                settings.heads,
                LABELS if depth < settings.layers - 1 else ENDS,
            )
            for depth in range(settings.layers)
        ]
        self.views: Any = nn.ModuleDict(
            {
                name: nn.ModuleList(LAYERS[name](*shape) for shape in shapes)
                for name in (("rgat", "hgt") if settings.views == "both" else (settings.views,))
            }
        )
        self.shared_space = nn.Sequential(nn.Linear(hidden, hidden), nn.ELU(), nn.Linear(hidden, hidden))
        self.view_attention = nn.Sequential(
            nn.Linear(hidden, hidden), nn.Tanh(), nn.Dropout(settings.fusion_dropout), nn.Linear(hidden, 1, bias=False)
        )
        self.relation = nn.Parameter(torch.randn(2, hidden // 2) / hidden**0.5)

    def forward(self, context: Context) -> States:
        """Each view of the sites and of the diseases: [views, nodes, hidden]."""
        # Text vectors have unit length; this gives their elements unit size.
        inputs = {
            label: self.inputs[label](x if label == "Psite" else x * x.size(1) ** 0.5)
            for label, x in context.inputs.items()
        }
        views = [self._view(name, inputs, context) for name in self.views]
        return {label: torch.stack([view[label] for view in views]) for label in ENDS}

    def _view(self, name: str, states: States, context: Context) -> States:
        dropout = self.settings.hgt_dropout if name == "hgt" else self.settings.rgat_dropout
        for depth, layer in enumerate(self.views[name]):
            if depth:
                states = {label: x if name == "hgt" else F.elu(x) for label, x in states.items()}
                # On a CPU, `F.dropout` keeps its mask as floats.
                states = {label: torch.native_dropout(x, dropout, self.training)[0] for label, x in states.items()}
            states = layer(states, context)
        return states

    def view_weights(self, views: Tensor) -> Tensor:
        return self.view_attention(views).softmax(0)

    def fuse(self, views: Tensor) -> Tensor:
        return (self.view_weights(views) * views).sum(0)

    def logits(self, views: States) -> Tensor:
        """[sites, diseases]: ComplEx of the fused views."""
        sites, diseases = (self.fuse(views[label]) for label in ENDS)
        (real, imaginary), (a, b) = self.relation, diseases.chunk(2, dim=1)
        return sites @ torch.cat([real * a + imaginary * b, real * b - imaginary * a], dim=1).T

    def loss(self, views: States, known: Tensor, negative: Tensor | None = None) -> Tensor:
        """Both are [sites, diseases]. The negatives, by default all other pairs, weigh as much as the known ones."""
        negative = 1 - known if negative is None else negative
        weights = (known / known.mean() + negative / negative.mean()) / 2
        loss = self.settings.bce_weight * F.binary_cross_entropy_with_logits(self.logits(views), known, weights)
        if len(self.views) > 1 and self.settings.contrast_weight:
            loss = loss + self.settings.contrast_weight * sum(self._contrast(views[label]) for label in ENDS)
        return loss

    def _contrast(self, views: Tensor) -> Tensor:
        if views.size(1) > CONTRAST_BATCH:  # Its cost grows with the square of the nodes.
            views = views.index_select(1, torch.randperm(views.size(1), device=views.device)[:CONTRAST_BATCH])
        first, second = F.normalize(self.shared_space(views), dim=-1)
        first = first / self.settings.temperature
        similarity = first @ second.T
        return (similarity.logsumexp(0) + similarity.logsumexp(1)).mean() / 2 - (first * second).sum(1).mean()

"""A trained GraphPhos with its encoder, ready for any sequence."""

from dataclasses import dataclass

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor

from cypher.errors import PhosKGError
from ml.cache import EmbeddingCache
from ml.encoders import ProteinEncoder
from ml.runs import Run
from ml.settings import TrainingSettings
from ml.site.graphphos import GraphPhos


def protein_encoder(settings: TrainingSettings, device: torch.device, cache: EmbeddingCache) -> ProteinEncoder:
    return ProteinEncoder(settings.graphphos.encoder, device, cache, settings.graphphos.encoder_layers)


@dataclass
class SiteScorer:
    model: GraphPhos
    encode: ProteinEncoder

    @classmethod
    def of(cls, run: Run, device: torch.device, cache: EmbeddingCache) -> "SiteScorer":
        if not run.weights("graphphos").exists():
            raise PhosKGError(f"Run {run.id} has no site model. Load UniProt's sequences and train again.")
        encode = protein_encoder(run.settings, device, cache)
        model = GraphPhos(run.settings.graphphos, encode("M").size(1))
        model.load_state_dict(load_file(run.weights("graphphos")))
        return cls(model.to(device).eval(), encode)

    def logits(self, sequence: str, structure: bytes = b"") -> Tensor:
        """For each S, T and Y. `structure` is packed as in the graph."""
        atoms = torch.tensor(np.frombuffer(structure, "<f4")).view(-1, 4) if structure else None
        return self.model(sequence, self.encode(sequence), atoms)

    @torch.no_grad()
    def scores(self, sequence: str, structure: bytes = b"") -> np.ndarray:
        return self.model.probabilities(self.logits(sequence, structure)).double().numpy()

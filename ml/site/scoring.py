"""A GraphPhos with its encoder, ready for any sequence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from safetensors.torch import load_file

from cypher.errors import PhosKGError
from ml.cache import EmbeddingCache
from ml.encoders import GPU_PROTEINS, ProteinEncoder
from ml.graph import load_nodes
from ml.runs import Run
from ml.settings import GraphPhosSettings
from ml.site.features import chain_graph, with_structure
from ml.site.graphphos import GraphPhos, Inputs
from ml.site.homology import Library
from ml.site.proteins import Protein
from ml.workers import spread

CPU_PROTEINS = 16  # In one piece of work.


def protein_encoder(settings: GraphPhosSettings, device: torch.device, cache: EmbeddingCache) -> ProteinEncoder:
    return ProteinEncoder(settings.encoder, device, cache, settings.encoder_layers, settings.window)


@dataclass
class SiteScorer:
    model: GraphPhos
    encode: ProteinEncoder
    library: Library | None  # If the PSSM is a feature.

    @classmethod
    def untrained(cls, settings: GraphPhosSettings, encode: ProteinEncoder, sequences: Sequence[str]) -> "SiteScorer":
        model = GraphPhos(settings, encode("M").size(1)).to(encode.device).eval()
        return cls(model, encode, Library(sequences) if "pssm" in settings.groups else None)

    @classmethod
    def of(cls, run: Run, device: torch.device, cache: EmbeddingCache) -> "SiteScorer":
        if not run.weights("graphphos").exists():
            raise PhosKGError(f"Run {run.id} has no site model. Load UniProt's sequences and train again.")
        settings, weights = run.settings.graphphos, load_file(run.weights("graphphos"))
        sequences = load_nodes(run.graph_folder, "Protein").sequence if "pssm" in settings.groups else []
        scorer = cls.untrained(settings, protein_encoder(settings, device, cache), sequences)
        for old, new in {"convolutions.1": "narrow", "convolutions.3": "wide"}.items():  # Format 1.
            weights = {name.replace(old, new): values for name, values in weights.items()}
        scorer.model.load_state_dict(weights)
        return scorer

    def inputs(self, proteins: Sequence[Protein]) -> Iterator[Inputs]:
        groups = self.model.settings.groups
        for protein, embedding in zip(proteins, self.encode.each([protein.sequence for protein in proteins])):
            graph = chain_graph(protein.sequence, groups, self._pssm(protein.sequence))
            yield Inputs(
                protein,
                embedding,
                graph,
                with_structure(graph, protein, groups) if self.uses_structure(protein) else None,
            )

    def uses_structure(self, protein: Protein) -> bool:
        return bool(protein.structure) and self.model.settings.modules != "language"

    def logits(self, proteins: Sequence[Protein], title: str = "scoring proteins") -> Iterator[torch.Tensor]:
        """For each protein's S, T and Y."""
        size = GPU_PROTEINS if self.encode.device.type == "cuda" else CPU_PROTEINS
        pieces = [proteins[start : start + size] for start in range(0, len(proteins), size)]
        return chain.from_iterable(spread(self._logits, pieces, f"{title}, {size} at a time"))

    def scores(self, proteins: Sequence[Protein]) -> np.ndarray:
        """In the order of `residue_table`."""
        return np.concatenate([np.empty(0), *map(self.model.probabilities, self.logits(proteins))])

    @torch.no_grad()
    def _logits(self, proteins: Sequence[Protein]) -> list[torch.Tensor]:
        """One by one, so that a protein's scores never depend on its neighbours in a file."""
        return [
            self.model([each]).cpu() if len(each.protein.candidates) else torch.empty(0)
            for each in self.inputs(proteins)
        ]

    def _pssm(self, sequence: str) -> torch.Tensor | None:
        library = self.library
        return (
            self.encode.cache.get(repr(("pssm", library.key, sequence)), lambda: library.pssm(sequence))
            if library
            else None
        )

"""Every association model and baseline, fitted the same way."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from cypher.errors import PhosKGError
from ml.association import baselines, folds
from ml.association.calibration import UNCALIBRATED, Proposal, Sample, calibrate
from ml.association.dual_view_training import DualViewScorer
from ml.association.known import genes, merged, positives
from ml.association.predictor import Predictor, Scorer, score_pairs
from ml.association.ranker import Ranker, load_ranker
from ml.association.ranker_training import fit_ranker
from ml.encoders import TextEncoder
from ml.graph import Graph
from ml.settings import TrainingSettings

MIN_GENES = 20
BASELINES: dict[str, Callable[[Graph], Scorer]] = {
    "disease-count": baselines.disease_count,
    "copy-protein": baselines.copy_protein,
    "random-walk": baselines.random_walk,
}
TRAINED = ("ranker", "dual-view", "rgcn")


def require_enough(graph: Graph) -> None:
    pairs = positives(graph.pairs)
    found, diseases = len(np.unique(genes(graph.sites)[pairs.source])), pairs.target.nunique()
    if found < MIN_GENES or len(pairs) == pairs.source.nunique() * diseases:
        raise PhosKGError(
            f"There are associations on {found} genes and {diseases} diseases. Training needs {MIN_GENES} genes or "
            "more, with different diseases: use PSP's Disease-associated_sites, PTMD or a table of your own."
        )


def require_known(names: list[str]) -> None:
    for name in names:
        if name not in (*TRAINED, *BASELINES):
            raise PhosKGError(f"There is no model '{name}'. There are {', '.join((*TRAINED, *BASELINES))}.")


def fit_scorer(name: str, graph: Graph, settings: TrainingSettings, encode: TextEncoder) -> Scorer:
    return BASELINES[name](graph) if name in BASELINES else fit_predictor(name, graph, settings, encode)


def fit_predictor(
    name: str, graph: Graph, settings: TrainingSettings, encode: TextEncoder, checkpoint: Path | None = None
) -> Predictor:
    require_enough(graph)
    if name == "ranker":
        return fit_ranker(graph, settings.ranker, settings.seed)
    graph = merged(graph)
    fold, network = _untrained_network(name, graph, settings, encode)
    network.fit(fold.test, checkpoint)
    if "label" in graph.pairs:
        return Predictor(graph, network, UNCALIBRATED)
    # No held-out pair lies on a training gene, so those genes' sites would teach that a known site never gains one.
    proposal, gene = Proposal.of(fold.train), genes(graph.sites)
    proposal.sites *= ~np.isin(gene, gene[fold.train.pairs.source])
    proposal.sites /= proposal.sites.sum()
    sample = Sample.of(fold, proposal, np.random.default_rng(settings.seed))
    return Predictor(graph, network, calibrate([(sample, score_pairs(network, sample.sites, sample.diseases))]))


def save_predictor(predictor: Predictor, path: Path) -> None:
    scorer = predictor.scorer
    assert isinstance(scorer, Ranker | DualViewScorer)
    path.write_bytes(save(scorer.weights | {"calibration": predictor.calibration}))


def load_predictor(graph: Graph, settings: TrainingSettings, encode: TextEncoder, path: Path) -> Predictor:
    if settings.model == "ranker":
        return load_ranker(graph, path)
    graph, weights = merged(graph), load_file(path)
    calibration, network = weights.pop("calibration"), _untrained_network(settings.model, graph, settings, encode)[1]
    network.restore(weights)
    return Predictor(graph, network, calibration)


def _untrained_network(
    name: str, graph: Graph, settings: TrainingSettings, encode: TextEncoder
) -> tuple[folds.Fold, DualViewScorer]:
    """A tenth of the genes, or of a benchmark's pairs, is kept to stop and to calibrate on."""
    split = folds.by_pair if "label" in graph.pairs else folds.by_gene
    fold = next(fold for fold in split(graph, settings.seed + 1) if len(positives(fold.test)))
    options = settings.dual_view.model_copy(update={"views": "rgcn", "gru": False} if name == "rgcn" else {})
    return fold, DualViewScorer(fold.train, options, settings.seed, encode)

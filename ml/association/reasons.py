"""Why a pair has its score: the few paths that add most to it."""

import numpy as np
import pandas as pd

from cypher.progress import track
from ml.association.evidence import LIKENESSES, LINKS, PATHS, Evidence, Towards, in_blocks
from ml.association.predictor import Predictor
from ml.association.ranker import Ranker, inputs
from ml.association.sentences import as_sentences
from ml.matrices import largest

HUBS_TRIED = 5
STORED_REASONS = 3
MIN_FACTOR = 1.05


def strongest_paths(
    predictor: Predictor, ranker: Ranker, sites: np.ndarray, diseases: np.ndarray, count: int
) -> pd.DataFrame:
    """Up to `count` paths for each `pair` (an index into `sites`), strongest first, each resting on another fact.

    `strength` is the factor by which the fact multiplies the pair's odds, to first order.
    """
    evidence, found = ranker.evidence[0], []
    for towards, at, columns in track(in_blocks(evidence, diseases), "reasons"):
        paths = _paths(ranker, towards, sites[at], columns, max(count, HUBS_TRIED))
        found.append(paths.assign(pair=at[paths.pair]))
    paths = pd.concat(found, ignore_index=True)
    paths["site"], paths["disease"] = sites[paths.pair], diseases[paths.pair]
    _add_anchors(evidence, paths)
    # A fact can reach a site by several links. It is told once, by the strongest.
    paths = paths.sort_values("gain", ascending=False, kind="stable")
    facts = ["pair", "anchor", "via"]
    paths["strength"] = np.exp(paths.groupby(facts).gain.transform("sum") * predictor.calibration[0, 0])
    paths = paths[paths.strength >= MIN_FACTOR].drop_duplicates(facts)
    paths = paths.iloc[largest(paths.pair.to_numpy(), paths.strength.to_numpy(), count)]
    return as_sentences(evidence, paths.reset_index(drop=True))


def reasons_by_pair(predictor: Predictor, sites: np.ndarray, diseases: np.ndarray) -> dict[str, list]:
    """Three lists for each pair. They are empty where no path adds to the score, or the model has no paths."""
    bounds = np.zeros(len(sites) + 1, int)
    cells: dict[str, list] = {"reasons": [], "strengths": [], "reason_pmids": []}
    if isinstance(predictor.scorer, Ranker) and len(sites):
        paths = strongest_paths(predictor, predictor.scorer, sites, diseases, STORED_REASONS)
        bounds = paths.pair.searchsorted(np.arange(len(sites) + 1))
        cells = dict(zip(cells, (paths.reason.tolist(), paths.strength.round(2).tolist(), paths.pmids.tolist())))
    spans = list(map(slice, bounds[:-1].tolist(), bounds[1:].tolist()))
    return {name: [values[span] for span in spans] for name, values in cells.items()}


def _paths(ranker: Ranker, towards: Towards, sites: np.ndarray, columns: np.ndarray, count: int) -> pd.DataFrame:
    """Each count's gain is shared out among its hubs, and a hub's goes to the disease that gave most of it."""
    evidence, features = towards.evidence, towards.pairs(sites, columns)
    gains = ranker.slopes(features) * inputs(features, ranker.weights)[:, :PATHS]
    per_unit = (gains / features[:, :PATHS].clip(1e-9)).reshape(len(sites), len(LINKS), len(LIKENESSES))
    steps = evidence.to_hubs[sites].tocoo()
    worth = per_unit[steps.row, evidence.hub_link[steps.col]] * steps.data[:, None]
    at_hubs = towards.at_hubs.reshape(-1, len(towards.diseases), len(LIKENESSES))
    by_likeness = worth * at_hubs[steps.col, columns[steps.row]]
    total = by_likeness.sum(axis=1)
    kept = np.flatnonzero(total > np.log(MIN_FACTOR) / 4)
    kept = kept[largest(steps.row[kept], total[kept], count)]
    pair, hub = steps.row[kept], steps.col[kept]

    facts = evidence.profile[hub].tocoo()
    parts = worth[kept][facts.row] * towards.likeness[facts.col, columns[pair][facts.row]]
    gain = parts.sum(axis=1) * facts.data
    peaks = np.maximum.reduceat(gain, facts.row.searchsorted(np.arange(len(hub)))) if len(hub) else gain
    best = np.flatnonzero(gain == peaks[facts.row])
    best = best[np.unique(facts.row[best], return_index=True)[1]]
    return pd.DataFrame(
        {
            "pair": pair,
            "hub": hub,
            "via": facts.col[best],
            "likeness": parts[best].argmax(axis=1),
            "gain": gain[best].astype(float),
        }
    )


def _add_anchors(evidence: Evidence, paths: pd.DataFrame) -> None:
    """The `anchor` whose fact counts most at each hub, and the number of `others` with the same disease."""
    width = len(evidence.graph.diseases)
    keys, at = np.unique(paths.hub.to_numpy(np.int64) * width + paths.via.to_numpy(), return_inverse=True)
    facts = evidence.to_anchors[keys // width].multiply(evidence.facts.T.tocsr()[keys % width]).tocoo()
    paths["anchor"] = facts.col[largest(facts.row, facts.data)][at]
    paths["others"] = np.bincount(facts.row)[at] - 1
    paths["link"] = evidence.hub_link[paths.hub]
    if len(paths):
        # What is curated for the site itself comes back to it through every hub that it has.
        site, via = paths.site.to_numpy(), paths.via.to_numpy()
        own = (evidence.curated[site, via] > 0) & (evidence.to_anchors[paths.hub.to_numpy(), site] > 0)
        paths.loc[own, ["anchor", "link", "others"]] = np.column_stack([site, site * 0, site * 0])[own].astype(np.int32)

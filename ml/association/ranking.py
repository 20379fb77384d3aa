"""The top few uncurated pairs for each site and each disease, without holding all pairs."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pandas as pd
from scipy.special import expit

from ml.association.known import known_matrix
from ml.association.mesh import generic_terms, restatements
from ml.association.predictor import Predictor
from ml.association.ranker import Ranker
from ml.association.reasons import reasons_by_pair
from ml.matrices import places_in_groups
from ml.workers import spread

PAIRS_PER_BLOCK = 2_000_000
SHORTLIST = 8  # Times the number of sites that a disease keeps.
SHORTLISTS = 1024  # In one block.
Block = tuple[np.ndarray, np.ndarray, int | None]  # Sites, diseases, and the length of a shortlist if any.
RANKS = {"site": "rank_for_site", "disease": "rank_for_disease"}


def rank_associations(
    predictor: Predictor, sites: np.ndarray, per_site: int, per_disease: int, diseases: int | None = None
) -> pd.DataFrame:
    """Ranks count the specific pairs. A generic or restating pair has the rank that it would take among those.

    All pairs are scored for the commonest `diseases` (by default, all that have a site), and a shortlist for the rest.
    """
    graph = predictor.graph
    known, restated, generic = known_matrix(graph), restatements(graph), generic_terms(graph)
    counts = known.sum(axis=0)
    common = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)][:diseases]

    def best(table: pd.DataFrame) -> pd.DataFrame:
        # Whoever asks for a generic disease's sites has asked for a generic term.
        listed = {"site": ~table.restates & ~generic[table.disease], "disease": ~table.restates}
        for end, top in ("site", per_site), ("disease", per_disease):
            ranks = _ranks(table[end].to_numpy(), table.logit.to_numpy(), listed[end].to_numpy()) if top else 1
            table[RANKS[end]] = np.where(ranks <= top, ranks, 0)
        return table[(table.rank_for_site > 0) | (table.rank_for_disease > 0)]

    def best_of(block: Block) -> list[pd.DataFrame]:
        tables = []
        for site, disease, logit in _scored(predictor, *block):
            if len(site):
                pairs = {"site": site, "disease": disease, "logit": logit, "restates": restated[site, disease] > 0}
                tables.append(best(pd.DataFrame(pairs)[known[site, disease] == 0]))
        return tables

    blocks = chain(*spread(best_of, _blocks(predictor, sites, common, SHORTLIST * per_disease), "blocks of pairs"))
    table = best(pd.concat(blocks, ignore_index=True)).sort_values(["site", "disease"], ignore_index=True)
    ranks = {name: table[name].astype("Int64").replace(0, pd.NA) for name in RANKS.values()}
    return describe(predictor, table.site.to_numpy(), table.disease.to_numpy(), table.logit.to_numpy()).assign(**ranks)


def describe(
    predictor: Predictor, sites: np.ndarray, diseases: np.ndarray, logits: np.ndarray, reasons: bool = True
) -> pd.DataFrame:
    """Scored pairs as users see them."""
    graph, twins, score = predictor.graph, predictor.twin[sites], expit(logits.astype(float))
    table = {
        "site": graph.sites.id.array.take(sites),
        "disease": graph.diseases.id.array.take(diseases),
        "score": score,
        "specificity": score / expit(predictor.log_odds(None, twins, diseases).astype(float)),
        "generic": generic_terms(graph)[diseases],
        "restates": restatements(graph)[twins, diseases] > 0,
        "rests_on": np.where(predictor.fame.sites[twins].any(axis=1), "site", "gene or sequence alone"),
    }
    return pd.DataFrame(table | (reasons_by_pair(predictor, twins, diseases) if reasons else {}))


def _blocks(predictor: Predictor, sites: np.ndarray, common: np.ndarray, shortlist: int) -> list[Block]:
    parts = np.array_split(sites, len(sites) * len(common) // PAIRS_PER_BLOCK + 1)
    blocks: list[Block] = [(part, common, None) for part in parts]
    if isinstance(ranker := predictor.scorer, Ranker):
        evidence = ranker.evidence[0]
        linked = evidence.ctd[np.unique(evidence.backdrop.gene_of[sites])].indices
        others = np.setdiff1d(np.arange(len(predictor.graph.diseases)) if shortlist else linked, common)
        blocks += [(sites, others[at : at + SHORTLISTS], shortlist) for at in range(0, len(others), SHORTLISTS)]
    return blocks


def _scored(
    predictor: Predictor, sites: np.ndarray, diseases: np.ndarray, shortlist: int | None
) -> Iterator[tuple[np.ndarray, ...]]:
    if shortlist is None:
        yield np.repeat(sites, len(diseases)), np.tile(diseases, len(sites)), predictor(sites, diseases).ravel()
    elif isinstance(ranker := predictor.scorer, Ranker):
        for site, disease, raw in ranker.shortlisted(sites, diseases, shortlist):
            yield site, disease, predictor.log_odds(raw, site, disease)


def _ranks(groups: np.ndarray, logits: np.ndarray, listed: np.ndarray) -> np.ndarray:
    """One more than the number of `listed` pairs that come first in the same group."""
    # One sort of integers, which is several times faster than by two keys.
    bits = logits.astype(np.float32).view(np.int32).astype(np.int64)
    order = np.argsort((groups.astype(np.int64) << 33) - np.where(bits < 0, -(bits & 0x7FFFFFFF), bits), kind="stable")
    before = np.cumsum(listed[order]) - listed[order]
    ranks = np.empty(len(order), int)
    ranks[order] = 1 + before - before[np.arange(len(order)) - places_in_groups(groups[order])]
    return ranks

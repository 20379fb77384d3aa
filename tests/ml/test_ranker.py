from itertools import chain

import numpy as np
import pandas as pd
import pytest

from ml.association import folds, ranking
from ml.association.evidence import FEATURES, Backdrop, Evidence, Towards
from ml.association.known import genes, known_matrix, sites_with_evidence
from ml.association.predictor import Predictor
from ml.association.ranker import Ranker, load_ranker
from ml.association.ranker_training import fit_ranker
from ml.association.reasons import strongest_paths
from ml.settings import RankerSettings


@pytest.fixture(scope="module")
def predictor(graph):
    return fit_ranker(graph, RankerSettings(), 0)


def on(graph, predictor):
    return Predictor(graph, Ranker([Evidence(graph, Backdrop(graph))], predictor.scorer.weights), predictor.calibration)


def test_the_seed_that_trained_a_run_repeats_it(graph, trained):
    same, other = (fit_ranker(graph, trained[1].settings.ranker, seed).scorer.weights["hidden"] for seed in (0, 1))
    assert np.array_equal(same, load_ranker(graph, trained[1].weights("ranker")).scorer.weights["hidden"])
    assert not np.array_equal(same, other)


def test_a_held_out_paper_leaves_no_trace(graph):
    tested = []
    for fold in folds.by_paper(graph):
        papers = set(chain(*fold.test.pmids))
        for name in "ASSOCIATED_WITH", "HAS_FUNCTION", "REGULATES":
            assert papers.isdisjoint(chain(*fold.train.edges[name].pmids))
        assert len(fold.train.edges["HAS_FUNCTION"]) < len(graph.edges["HAS_FUNCTION"])
        undated = fold.train.pairs[fold.train.pairs.pmids.map(len) == 0]
        assert len(undated) and not undated.source.isin(fold.test.source).any()
        tested += fold.test.index.tolist()
    assert sorted(tested) == graph.pairs.index[graph.pairs.pmids.map(len) > 0].tolist()


def test_a_gene_and_its_orthologues_are_held_out_as_one(graph):
    assert (graph.pairs.seen_in == "mouse").any()
    assert (graph.sites.organism[graph.pairs.source] == "human").all()
    gene = genes(graph.sites)
    for fold in folds.by_gene(graph):
        assert set(gene[fold.test.source]).isdisjoint(gene[fold.train.pairs.source])


def test_a_pair_has_the_same_features_in_a_list_and_in_a_grid(predictor):
    towards, sites = Towards(predictor.scorer.evidence[0], np.arange(9)), np.arange(0, 500, 7)
    grid = towards.grid(sites)
    assert grid.shape == (len(sites), 9, FEATURES)
    np.testing.assert_allclose(towards.pairs(sites, sites % 9), grid[np.arange(len(sites)), sites % 9], rtol=1e-5)


@pytest.mark.parametrize("scored_in_full", [None, 4])
def test_blocks_and_shortlists_keep_the_true_top_and_no_curated_pair(predictor, graph, monkeypatch, scored_in_full):
    monkeypatch.setattr(ranking, "PAIRS_PER_BLOCK", 1000)
    sites, diseases = sites_with_evidence(graph), np.arange(len(graph.diseases))
    table = ranking.rank_associations(predictor, sites, 2, 7, scored_in_full)
    logits = np.where(known_matrix(graph)[sites].toarray() > 0, -np.inf, predictor(sites, diseases))
    kept = []
    for column, id in enumerate(graph.diseases.id):
        found = table[table.disease == id].dropna(subset="rank_for_disease").sort_values("rank_for_disease")
        assert found.rank_for_disease.tolist() == list(range(1, 8)) and found.score.is_monotonic_decreasing
        true = logits[sites.searchsorted(graph.rows("Psite", found.site)), column]
        np.testing.assert_allclose(np.log(found.score / (1 - found.score)), true, atol=1e-3)
        kept += list(true >= np.sort(logits[:, column])[-7] - 1e-3)
    assert np.mean(kept) >= (0.8 if scored_in_full else 1)  # A shortlist is an approximation.
    if not scored_in_full:
        first = table[table.rank_for_site == 1].set_index("site").score[graph.sites.id[sites]]
        np.testing.assert_allclose(np.log(first / (1 - first)), logits.max(axis=1), atol=1e-3)


def test_restatements_and_generic_terms_are_marked_and_take_no_rank_from_others(predictor, graph):
    diseases = graph.diseases.assign(tree_numbers=[["X0"], ["X0.1"], ["C23.550.1"], *graph.diseases.tree_numbers[3:]])
    nested = graph.with_edges(NARROWER_THAN=pd.DataFrame({"source": [1], "target": [0]}))
    nested = type(graph)(graph.nodes | {"Disease": diseases}, nested.edges, True)
    table = ranking.rank_associations(on(nested, predictor), sites_with_evidence(graph), 3, 5)
    narrow = set(graph.sites.id[graph.pairs.source[graph.pairs.target == 1]])
    assert table.restates.any()
    assert table.restates.tolist() == ((table.disease == diseases.id[0]) & table.site.isin(narrow)).tolist()
    assert set(table.disease[table.generic]) == {diseases.id[2]}
    listed = table[~table.generic & ~table.restates].dropna(subset="rank_for_site")
    assert set(listed.groupby("site").rank_for_site.agg(lambda ranks: tuple(sorted(ranks)))) == {(1, 2, 3)}


def test_removing_the_cited_evidence_lowers_a_score_more_than_removing_other_evidence(predictor, graph):
    rng = np.random.default_rng(0)
    sites = rng.choice(sites_with_evidence(graph), 60, replace=False)
    unknown = known_matrix(graph)[sites].toarray() == 0
    diseases = np.where(unknown, predictor(sites, np.arange(len(graph.diseases))), -np.inf).argmax(axis=1)
    paths = strongest_paths(predictor, predictor.scorer, sites, diseases, 1)
    drops = []
    for path in paths[paths.anchor_id != ""].head(25).itertuples():
        same_disease = graph.pairs[graph.pairs.target == path.via]
        [cited] = same_disease.index[same_disease.source == path.anchor]
        assert path.anchor_name in path.reason or path.reason.startswith("This site is")
        assert path.pmids == ";".join(graph.pairs.pmids[cited])
        pair = np.array([path.site]), np.array([path.disease])
        without = (
            graph.with_edges(ASSOCIATED_WITH=graph.pairs.drop(row))
            for row in (cited, rng.choice(same_disease.index.drop(cited)))
        )
        drops.append([(predictor(*pair) - on(each, predictor)(*pair)).item() for each in without])
    cited, other = np.array(drops).T
    assert len(drops) >= 15
    assert cited.mean() > 2 * other.mean() and cited.mean() > 0
    assert (cited > other).mean() > 0.7

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest

from ml.association.dual_view_training import DualViewScorer
from ml.association.models import BASELINES
from ml.evaluation.associations import evaluate
from ml.evaluation.measures import filtered_ranks, ranking_metrics
from ml.evaluation.protocols import PROTOCOLS, Inputs
from ml.evaluation.summary import summarise
from ml.graph import ENDS
from ml.settings import DualViewSettings, TrainingSettings
from phoskg import PhosKGError

TINY = {"inputs": 8, "hidden": 8, "epochs": 2}


def as_file(graph, pairs, path):
    table = {"site": graph.sites.id[pairs.source].to_numpy(), "disease": graph.diseases.id[pairs.target].to_numpy()}
    pd.DataFrame(table | {name: pairs[name].to_numpy() for name in {"label"} & set(pairs)}).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def benchmarks(graph, tmp_path_factory):
    """In the layout of CDVGL-PDA's, with negatives from another module's diseases."""
    folder, known = tmp_path_factory.mktemp("benchmarks"), graph.pairs[ENDS].assign(label=1)
    pairs = pd.concat([known, known.assign(target=(known.target + 9) % len(graph.diseases), label=0)])
    as_file(graph, pairs, folder / "balanced.csv")
    for name in "site", "protein", "pair":
        as_file(graph, pairs[pairs.source % 5 == 0], folder / f"{name}_split_test.csv")
    return folder


def test_ranks_are_filtered_and_ties_take_the_mean():
    rivals, counted = np.array([[9, 8, 5, 5, 5, 1]] * 2), np.array([[0, 1, 0, 1, 1, 1]] * 2, dtype=bool)
    assert filtered_ranks(np.array([9, 5]), rivals, counted).tolist() == [1, 3]


def test_intervals_and_paired_tests_are_across_folds():
    ranks = {"ranker": [1, 1, 2], "disease-count": [2, 4, 4], "copy-protein": [5, 5, 5], "random-walk": [9, 9, 9]}
    rows = [
        {"model": m, "fold": n, "for_site": rank, "for_disease": 1} for m in ranks for n, rank in enumerate(ranks[m])
    ]
    cell = summarise(pd.DataFrame(rows), ranking_metrics, BASELINES)["models"]["ranker"]["MRR"]
    assert (cell["value"], cell["against"]) == (pytest.approx(5 / 6), "disease-count")
    assert cell["interval"] == pytest.approx([5 / 6 - 4.3027 / 6, 1], abs=1e-4)
    assert cell["p"] == pytest.approx(0.0742, abs=1e-4)


def test_shuffled_labels_give_no_gain(graph, encode):
    shuffled = graph.pairs.assign(target=np.random.default_rng(0).permutation(graph.pairs.target)).drop_duplicates(ENDS)
    gains = []
    for each in graph, graph.with_edges(ASSOCIATED_WITH=shuffled):
        models = evaluate("papers", ["ranker"], Inputs(each), TrainingSettings(ranker={"epochs": 6}), encode, 4)[
            "models"
        ]
        gains.append(models["ranker"]["MRR"]["value"] - models["disease-count"]["MRR"]["value"])
    assert gains[0] > 0.15 > 0.06 > gains[1]


def test_scores_are_the_same_whether_or_not_the_pairs_are_in_the_database(
    trained, empty, sources, graph, tmp_path, like
):
    train, asked = (as_file(graph, graph.pairs[part::2], tmp_path / f"{part}.csv") for part in (0, 1))
    shutil.rmtree(sources / "associations")
    shutil.rmtree(sources / "ptmd")
    assert empty.load(sources)["edges"]["ASSOCIATED_WITH"] < 0.8 * len(graph.pairs)
    for model in "ranker", "dual-view", "random-walk":
        homes = (like(each, dual_view=TINY) for each in (trained[0], empty))
        full, blind = (kg.score_pairs(train, asked, model).score for kg in homes)
        assert full.nunique() > 20 and full.tolist() == blind.tolist()


def test_score_pairs_keeps_every_row_and_scores_an_unseen_site(trained, graph, cli, tmp_path):
    protein = graph.nodes["Protein"].set_index("id").sequence["SYN00001"]
    unseen = next(
        id for n, x in enumerate(protein, 1) if x == "S" and (id := f"SYN00001_S{n}") not in set(graph.sites.id)
    )
    (tmp_path / "p.csv").write_text(
        f"note;Site;Disease\n007;{unseen};MESH:SYN0000\nb;SYN00001_S1;MESH:SYN0000\nc;{unseen};flu\n"
    )
    train = as_file(graph, graph.pairs, tmp_path / "t.csv")
    result = cli(
        trained[0], "score-pairs", "--train", train, "--pairs", tmp_path / "p.csv", "--out", tmp_path / "o.csv"
    )
    scored = pd.read_csv(tmp_path / "o.csv", dtype={"note": str})
    assert list(scored) == ["note", "Site", "Disease", "score"] and scored.note.tolist() == ["007", "b", "c"]
    assert 0 < scored.score[0] < 1 and scored.score[1:].isna().all()
    assert "1 of 3 rows not used: disease not in the graph" in result.stderr


def test_every_protocol_and_analysis_reaches_a_self_contained_report(trained, benchmarks, sources, tmp_path, like):
    shutil.rmtree(sources / "ptmd")
    older = sources / "psp/Disease-associated_sites"
    older.write_text("".join(older.read_text().splitlines(True)[:150]))
    kg = like(trained[0], dual_view=TINY)
    report = kg.evaluate([*PROTOCOLS, "analyses"], ["rgcn"], tmp_path / "out", benchmarks, sources, folds=2)
    assert json.loads((tmp_path / "out/evaluation.json").read_text()) == report
    for result in report["protocols"].values():
        assert list(result["models"]) == ["rgcn", "disease-count", "copy-protein", "random-walk"]
    assert report["protocols"]["time"]["subsets"]["cites only newer papers"]["pairs"] > 50
    assert report["protocols"]["1toall"]["pairs"] > report["protocols"]["balanced"]["pairs"]
    assert sum(report["analyses"]["view_weights"]["Psite"].values()) == pytest.approx(1)
    shares = pd.DataFrame(report["analyses"]["relation_importance"]).groupby(["layer", "into"]).attention.sum()
    assert shares.tolist() == pytest.approx([1] * 4, abs=1e-3)
    html = (tmp_path / "out/evaluation.html").read_text(encoding="utf-8")
    assert html.count("<svg") == len(PROTOCOLS) + 2 and "Synthetic data" in html and "Case studies" in html
    assert not re.search(r'(src|href)="[^#]', html)


def test_the_ranker_learns_a_benchmarks_labels(trained, benchmarks):
    models = trained[0].evaluate(["site-split"], benchmarks=benchmarks)["protocols"]["site-split"]["models"]
    assert models["ranker"]["AUC"]["value"] > 0.85 > 0.6 > models["disease-count"]["AUC"]["value"]


@pytest.mark.parametrize(
    ("protocol", "message"), [("time", "--earlier"), ("balanced", "--benchmarks"), ("x", "papers")]
)
def test_a_missing_input_is_named_at_once(trained, protocol, message):
    with pytest.raises(PhosKGError, match=message):
        trained[0].evaluate(["papers", protocol])


@pytest.mark.parametrize(
    "ablation",
    [
        {"gru": False},
        {"views": "rgat"},
        {"views": "hgt"},
        {"contrast_weight": 0},
        {"masked_edges": "has_site, ENCODES"},
    ],
)
def test_an_ablation_changes_what_dual_view_learns(graph, encode, ablation):
    scores = []
    for settings in DualViewSettings(**TINY), DualViewSettings(**TINY | ablation):
        scorer = DualViewScorer(graph.with_edges(ASSOCIATED_WITH=graph.pairs[20:]), settings, 0, encode)
        scorer.fit(graph.pairs[:20])
        scores.append(scorer(np.arange(30), np.arange(6)))
    assert np.isfinite(scores).all() and not np.allclose(*scores)

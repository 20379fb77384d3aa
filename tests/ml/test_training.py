import numpy as np
import pandas as pd
import pytest
import torch
from ml.association.metrics import filtered_ranks
from ml.splits import TEST, TRAIN, gene_groups, split_groups

from cypher import schema
from ml.association import training
from ml.association.ranking import rank_associations
from ml.device import choose_device
from ml.runs import Run
from ml.settings import TrainingSettings
from phoskg import PhosKG, PhosKGError

CPU = torch.device("cpu")
TINY = TrainingSettings(dual_view={"inputs": 8, "hidden": 8, "epochs": 3}, top_per_site=2, top_per_disease=7)


@pytest.fixture(scope="module")
def data(trained):
    return trained[0].export()


def test_both_models_recover_the_planted_signal(trained, generated):
    run = trained[1]
    diseases, sites = run.record["metrics"]["dual-view"], run.record["metrics"]["graphphos"]
    assert diseases["model"]["AUC"] > 0.8 > 0.65 > diseases["baseline"]["AUC"]
    assert sites["model"]["AP"] > 0.85 > 0.4 > sites["baseline"]["AP"]
    for found in diseases, sites:
        assert found["mean_score"] == pytest.approx(found["known_rate"], rel=0.3)
    first = pd.read_parquet(run.predictions("dual-view")).query("rank_for_site == 1")
    assert np.mean([disease in generated[1][site] for site, disease in zip(first.site, first.disease)]) > 0.6


def test_a_run_folder_has_no_pickle_and_reloads_to_the_same_scores(trained):
    kg, run = trained
    assert {path.suffix for path in run.folder.iterdir()} == {".json", ".safetensors", ".parquet"}
    assert run.settings == kg.settings.training
    for name, table in kg.predict(run.id).items():
        pd.testing.assert_frame_equal(table, pd.read_parquet(run.predictions(name)), check_exact=True)


def test_a_seed_repeats_a_run(empty, sources):
    empty.load(sources)
    quick = {"home": empty.settings.home, "dual_view": {"epochs": 2}, "graphphos": {"epochs": 1}}
    first, again, other = (PhosKG(seed=seed, **quick).train() for seed in (5, 5, 6))
    assert first.record["metrics"] == again.record["metrics"]
    for model in "dual-view", "graphphos":
        assert (
            first.weights(model).read_bytes() == again.weights(model).read_bytes() != other.weights(model).read_bytes()
        )


def test_a_gene_and_its_orthologues_stay_on_one_side(data):
    labelled = data[schema.ASSOCIATION.triple].edge_label_index[0].numpy()
    renamed = data.clone()
    renamed["Psite"].gene = [gene if gene.isupper() else f"Other{gene}" for gene in data["Psite"].gene]
    parts = split_groups(gene_groups(renamed, "Psite"), labelled, seed=0)
    assert pd.Series(parts).groupby(data["Psite"].gene).nunique().max() == 1
    assert data.orthologs.size(1) > 0
    assert (parts[data.orthologs[0]] == parts[data.orthologs[1]]).all()
    assert set(parts[labelled]) == {0, 1, 2}


def test_held_out_pairs_do_not_shape_training(data):
    pairs = data[schema.ASSOCIATION.triple].edge_label_index
    parts = torch.from_numpy(split_groups(gene_groups(data, "Psite"), pairs[0].numpy(), seed=0))
    without = data.clone()
    without[schema.ASSOCIATION.triple].edge_label_index = pairs[:, parts[pairs[0]] != TEST]
    full, blind = (training.Task.of(each, TINY, CPU, parts == TRAIN) for each in (data, without))
    assert full.sites.equal(blind.sites) and full.pairs.equal(blind.pairs)
    assert (parts[full.sites] == TRAIN).all()


def test_ranking_in_blocks_keeps_the_true_top_and_no_curated_pair(data, monkeypatch):
    monkeypatch.setattr(training, "SITES_PER_BLOCK", 100)
    model, _ = training.train_dual_view(data, TINY, CPU)
    table = rank_associations(model, data, TINY, CPU)
    everything = rank_associations(model, data, TINY.model_copy(update={"top_per_site": 999}), CPU)
    for key, rank, top in ("site", "rank_for_site", 2), ("disease", "rank_for_disease", 7):
        expected = everything.sort_values([key, "score"], ascending=[True, False]).groupby(key).head(top)
        assert table.dropna(subset=rank).sort_values([key, rank]).score.tolist() == expected.score.tolist()
    curated = {(data["Psite"].ids[s], data["Disease"].ids[d]) for s, d in data["ASSOCIATED_WITH"].edge_label_index.T}
    assert curated.isdisjoint(zip(everything.site, everything.disease))


def test_ranks_are_filtered_and_ties_take_the_mean():
    scores, held_out = np.array([[9, 8, 5, 5, 5, 1]]), np.array([[1, 0, 1, 0, 0, 0]], dtype=bool)
    assert filtered_ranks(scores, held_out).tolist() == [1, 3]


def test_the_device_is_chosen_or_refused():
    assert choose_device("auto").type == ("cuda" if torch.cuda.is_available() else "cpu")
    with pytest.raises(PhosKGError, match="no device 'cuda:99'"):
        choose_device("cuda:99")


def test_a_newer_run_is_refused(tmp_path):
    (tmp_path / "run.json").write_text('{"format": 999}')
    with pytest.raises(PhosKGError, match="newer PhosKG"):
        Run.open(tmp_path)

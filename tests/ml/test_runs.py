import numpy as np
import pandas as pd
import pytest
import torch

from ml.device import choose_device
from ml.runs import Run
from phoskg import PhosKGError


def assert_reloads(kg, run):
    assert {path.suffix for path in run.folder.rglob("*.*")} == {".json", ".safetensors", ".parquet"}
    for name, table in kg.predict(run.id).items():
        stored = pd.read_parquet(run.predictions(name))
        assert table.score.tolist() == stored.score.tolist()


def share_right(run, truth):
    first = pd.read_parquet(run.predictions(run.settings.model)).query("rank_for_site == 1")
    return np.mean([disease in truth[site] for site, disease in zip(first.site, first.disease)])


def test_the_default_models_recover_the_planted_signal(trained, generated):
    run = trained[1]
    diseases, sites = run.record["metrics"]["ranker"], run.record["metrics"]["graphphos"]
    # A random walk is all that the planted modules need for a site's diseases; chance would give 0.2.
    assert diseases["model"]["MRR"] > 0.5 and diseases["model"]["Sites@50"] > diseases["baseline"]["Sites@50"]
    assert share_right(run, generated[1]) > 0.7
    bins = pd.DataFrame(diseases["reliability"]).sum()
    assert bins.expected == pytest.approx(bins.reported, rel=0.4)
    assert sites["model"]["AP"] > 0.85 > 0.4 > sites["baseline"]["AP"]
    assert sites["mean_score"] == pytest.approx(sites["known_rate"], rel=0.3)
    assert len(run.record["overview"]["first_diseases"]) > 6


def test_a_run_folder_has_no_pickle_and_reloads_to_the_same_scores(trained):
    assert trained[1].settings == trained[0].settings.training
    assert_reloads(*trained)


def test_dual_view_trains_repeats_reloads_and_goes_live(empty, sources, generated, like):
    empty.load(sources)
    options = {"inputs": 32, "hidden": 32, "epochs": 30}
    kg = like(empty, model="dual-view", dual_view=options, graphphos={"epochs": 1}, seed=5)
    run, again = kg.train(), kg.train()
    assert run.record["metrics"] == again.record["metrics"]
    for model in "dual-view", "graphphos":
        assert run.weights(model).read_bytes() == again.weights(model).read_bytes()
    assert share_right(run, generated[1]) > 0.5
    assert_reloads(kg, run)
    kg.publish(run.id)
    top = kg.query("top-sites", disease="MESH:SYN0000")
    assert len(top) == 50 and top.reason.isna().all()
    with pytest.raises(PhosKGError, match="gives no reasons"):
        kg.query("explain", site=top.site[0], disease="MESH:SYN0000")


def test_the_device_is_chosen_or_refused():
    assert choose_device("auto").type == ("cuda" if torch.cuda.is_available() else "cpu")
    with pytest.raises(PhosKGError, match="no device 'cuda:99'"):
        choose_device("cuda:99")


def test_a_newer_run_is_refused(tmp_path):
    (tmp_path / "run.json").write_text('{"format": 999}')
    with pytest.raises(PhosKGError, match="newer PhosKG"):
        Run.open(tmp_path)

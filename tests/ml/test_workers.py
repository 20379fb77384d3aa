import os
import socket
import time

import pandas as pd
import pytest
from distributed import LocalCluster

from ml.association import ranking
from phoskg import PhosKGError, scanning


@pytest.fixture(scope="module")
def cluster():
    """Worker processes that do not know where the encoders are kept."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "env": {"HF_HOME": os.devnull, "HF_HUB_OFFLINE": "1"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=None, **options) as found:
        yield found


def tasks_done(cluster):
    return cluster.scheduler.n_tasks


def test_ranking_scores_and_folds_are_the_same_on_a_cluster(trained, like, cluster, monkeypatch):
    monkeypatch.setattr(ranking, "PAIRS_PER_BLOCK", 3000)
    (here, run), there = trained, like(trained[0], cluster=cluster.scheduler_address)
    for ours, theirs in zip(here.predict(run.id).values(), there.predict(run.id).values()):
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
    assert (before := tasks_done(cluster)) > 10
    assert here.evaluate(["papers"], folds=2)["protocols"] == there.evaluate(["papers"], folds=2)["protocols"]
    assert tasks_done(cluster) > before + 8


def test_a_scan_outlives_a_worker_that_is_killed_midway(trained, graph, like, cluster, monkeypatch, tmp_path):
    fasta = "".join(f">{n}\n{text[::-1]}\n" for n, text in enumerate(graph.nodes["Protein"].sequence)).encode()
    expected, rows_of = trained[0].scan([fasta]), scanning.rows_of
    victim = next(iter(cluster.workers.values()))
    pid = victim.pid

    def with_a_death(targets, scorer):
        for number, rows in enumerate(rows_of(targets, scorer)):
            if number == 1:
                os.kill(pid, 9)
                time.sleep(0.5)
            yield rows

    monkeypatch.setattr(scanning, "rows_of", with_a_death)
    found = like(trained[0], cluster=cluster.scheduler_address, cache=tmp_path / "unused").scan([fasta])
    assert found.equals(expected) and victim.pid != pid
    assert len(list(tmp_path.rglob("*.safetensors"))) <= 1  # The workers wrote nothing here.


def test_a_missing_scheduler_is_named(trained, like):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(PhosKGError, match="No Dask scheduler"):
            like(trained[0], cluster=f"tcp://127.0.0.1:{closed.getsockname()[1]}").scan(["SYN00001"])

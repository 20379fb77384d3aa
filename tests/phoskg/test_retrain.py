import json
import random
import shutil
import signal
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from itertools import islice

import numpy as np
import pandas as pd
import psutil
import pytest

from ml import fitting
from ml.gate import judge
from ml.runs import Run, prune
from ml.site import training
from phoskg import PhosKG, PhosKGError
from phoskg.schedule import Cron

DISEASE = "MESH:SYN0000"


def wait_for(condition):
    deadline = time.monotonic() + 240
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


def test_with_nothing_changed_it_says_so_without_loading_torch(live, cli):
    result = cli(live, "retrain", "--json", PYTHONPROFILEIMPORTTIME="1")
    assert (result.returncode, json.loads(result.stdout)["outcome"]) == (0, "unchanged")
    assert " torch\n" not in result.stderr and " pandas\n" in result.stderr


def test_new_associations_retrain_the_ranker_alone_and_build_a_track_record(live, sources, trained, cli):
    site = live.query("top-sites", disease=DISEASE).site[0]
    (sources / "news.csv").write_text(f"site,disease\n{site},{DISEASE}\n")
    summary = live.retrain()
    assert summary["outcome"] == "published" and "that both held out" in summary["reason"]
    assert summary["sources"]["now"] == ["news.csv: 1 rows"]
    assert [summary["predictions"][name] for name in ("newly_curated", "confirmed", "in_top_diseases")] == [1, 1, 1]
    old, new = live.runs()
    assert new["live"] and new["taken_over"] == {"graphphos": old["id"]}
    assert "Track record: of 1 pairs" in cli(live, "runs").stdout
    assert live.rollback() == old["id"]
    assert "taken down" in live.retrain()["reason"]


def test_a_run_that_learns_nothing_is_refused_and_kept(live, sources, trained, cli):
    path = sources / "psp/Disease-associated_sites"
    lines, rng = path.read_text().splitlines(True), random.Random(0)
    names = [line.partition("\t")[0] for line in lines[4:]]
    path.write_text("".join([*lines[:4], *(rng.choice(names) + line[line.index("\t") :] for line in lines[4:])]))
    result = cli(live, "retrain")
    assert result.returncode == 3 and result.stdout.startswith("Refused run")
    old, new = live.runs()
    assert old["live"] and not new["live"] and new["refused"] in cli(live, "runs").stdout
    assert (live.retrain()["outcome"], len(live.runs())) == ("unchanged", 2)


def test_the_gate_refuses_what_is_clearly_worse_and_nothing_less(trained, tmp_path):
    live, new = trained[1], Run.open(shutil.copytree(trained[1].folder, tmp_path / "new"))
    scores = pd.read_parquet(live.held_out)
    for noise, passes in (0.01, True), (50, False):
        scores.assign(score=scores.score + np.random.default_rng(0).normal(0, noise, len(scores))).to_parquet(
            new.held_out
        )
        assert judge(new, live)[0] == passes
    assert judge(new, None)[0] and judge(live, new)[0]
    new.record["metrics"]["ranker"]["model"] = new.record["metrics"]["ranker"]["baseline"]
    assert "does not beat the trivial baseline" in judge(new, None)[1]


def test_pruning_spares_the_live_run_and_the_one_before(live, like, trained):
    root = live.settings.home / "runs"
    for name in "012":
        folder = shutil.copytree(trained[1].folder, root / name)
        (folder / "run.json").write_text(json.dumps(trained[1].record | {"id": name}))
    assert prune(root, None, []) == []
    live.publish("1")
    summary = like(live, keep_runs=1, top_per_protein=1).retrain()
    assert summary["pruned"] == ["0", "2", trained[1].id]
    assert [run["id"] for run in live.runs()] == ["1", summary["run"]] and live.rollback() == "1"


def test_an_interrupted_training_resumes_to_the_same_weights(live, trained, monkeypatch, capsys):
    validate, calls = training.average_precision_score, []

    def until_the_third(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return validate(*arguments)

    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(training, "average_precision_score", until_the_third)
    with pytest.raises(KeyboardInterrupt):
        live.train()
    capsys.readouterr()
    run = live.train()
    said = capsys.readouterr().err
    assert "Resuming after epoch 2" in said and "Training ranker" not in said
    assert run.weights("graphphos").read_bytes() == trained[1].weights("graphphos").read_bytes()


def times(expression, start, count=3):
    due = Cron.parse(expression, "Europe/Berlin").after(datetime.fromisoformat(start))
    return [f"{each:%a %d %H:%M %Z}" for each in islice(due, count)]


def test_cron_is_standard_and_keeps_through_clock_changes():
    sundays = ["Sun 03 03:00 CET", "Sun 10 03:00 CET", "Sun 17 03:00 CET"]
    assert [times(f"0 3 * * {day}", "2027-01-01T00:00Z") for day in ("0", "7", "sun")] == [sundays] * 3
    assert times("0 0 5 * 1", "2027-01-01T00:00Z") == ["Mon 04 00:00 CET", "Tue 05 00:00 CET", "Mon 11 00:00 CET"]
    assert times("30 2 * * *", "2027-03-27T00:00Z") == ["Sat 27 02:30 CET", "Sun 28 03:00 CEST", "Mon 29 02:30 CEST"]
    assert times("30 2 * * *", "2027-10-30T00:00Z") == ["Sat 30 02:30 CEST", "Sun 31 02:30 CEST", "Mon 01 02:30 CET"]
    assert times("30 2 * * *", "2027-10-31T01:10Z", 1) == ["Mon 01 02:30 CET"]
    assert times("@weekly", "2027-01-01T00:00Z", 1) == ["Sun 03 00:00 CET"]


@pytest.mark.parametrize(
    ("expression", "zone"), [("0 3 * *", "UTC"), ("61 * * * *", "UTC"), ("0 0 30 2 *", "UTC"), ("@daily", "Mars")]
)
def test_a_bad_schedule_is_refused(expression, zone):
    with pytest.raises(PhosKGError, match=r"no cron schedule|no time zone"):
        Cron.parse(expression, zone)


def test_a_schedule_makes_up_one_run_waits_its_turn_outlives_a_failure_and_stops(live, sources, cli):
    arguments, state = ("schedule", "--cron", "@yearly", "--timezone", "UTC"), live.settings.home / "schedule.json"

    def start_late():
        served = (datetime.now(UTC) - timedelta(days=2000)).isoformat()
        state.write_text(json.dumps({"cron": {"expression": "0 0 1 1 *", "zone": "UTC"}, "served": served}))
        scheduler = cli(live, *arguments, wait=False)
        return scheduler, wait_for(psutil.Process(scheduler.pid).children)[0]

    def stop(scheduler):
        scheduler.send_signal(signal.SIGTERM)
        assert scheduler.wait(30) == 0

    with live._exclusive():  # A manual job.
        scheduler, child = start_late()
        assert "running in this home already" in cli(live, *arguments).stderr
        assert child.is_running() and not live.history()
        before = state.read_text()
        stop(scheduler)
        assert not child.is_running() and state.read_text() == before

        scheduler, child = start_late()
        child.kill()
        assert wait_for(live.history)[0]["outcome"] == "failed" and scheduler.poll() is None
        stop(scheduler)

    (sources / "psp/Kinase_Substrate_Dataset").write_bytes(
        (sources / "psp/Kinase_Substrate_Dataset").read_bytes()[:3000]
    )
    scheduler, _ = start_late()
    wait_for(lambda: live.history()[1:])
    time.sleep(1)
    assert not psutil.Process(scheduler.pid).children() and [each["outcome"] for each in live.history()] == [
        "failed",
        "refused",
    ]
    stop(scheduler)
    assert len(live.query("top-sites", disease=DISEASE)) == 50
    assert "Last retraining" in cli(live, "runs").stdout


def test_a_schedule_prints_its_next_times(cli, tmp_path):
    said = cli(PhosKG(home=tmp_path), "schedule", "--cron", "0 3 * * 7", "--timezone", "Asia/Tokyo", "--dry-run").stdout
    assert said.count("Sun ") == said.count("03:00 JST") == 5


def test_nothing_is_lost_to_kills_and_full_disks(tmp_path, request):
    own_mounts = ["unshare", "--user", "--map-root-user", "--mount"]
    can_mount = shutil.which("unshare") and subprocess.run([*own_mounts, "true"]).returncode == 0
    command = [sys.executable, request.config.rootpath / "tests/faults.py", tmp_path, "phoskg=3", "neo4j=1"]
    result = subprocess.run([*own_mounts, *command, "disk=1"] if can_mount else command, capture_output=True, text=True)
    assert result.returncode == 0 and "and no other" in result.stdout, result.stdout + result.stderr[-3000:]

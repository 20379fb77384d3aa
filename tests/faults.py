"""Kill PhosKG or Neo4j, or fill the disk, at random moments of load, train and publish, while a reader keeps asking.

    python tests/faults.py FOLDER --seed 0 phoskg=50 neo4j=50 disk=12

For `disk`, run it under `unshare --user --map-root-user --mount`: it then mounts a small filesystem of its own.
"""

import argparse
import contextlib
import io
import json
import math
import multiprocessing
import random
import shutil
import subprocess
import sys
import time
import traceback
from collections import Counter
from pathlib import Path
from threading import Thread

import pandas as pd

from cypher import connection
from cypher.errors import Unavailable
from kg_loader.synthetic import generate_sources
from ml import fitting
from ml.runs import last_published
from phoskg import PhosKG, PhosKGError

QUICK = {"graphphos": {"epochs": 3}, "ranker": {"epochs": 3}}
DISEASE = "MESH:SYN0000"
PHASES = ("load", "publish", "train")
EDGES_BY_RUN = "MATCH ()-[r:PREDICTED_ASSOCIATION|PREDICTED_SITE]->() RETURN r.run_id AS run, count(r) AS n"
LOADED = """CALL { MATCH (x) RETURN x UNION ALL MATCH ()-[x]->() RETURN x }
WITH x WHERE x.phoskg_digest <> 0 RETURN count(x) AS n, sum(x.phoskg_digest % 1000003) AS content"""


def command(home, phase, argument):
    # Many small transactions and checkpoints, so that a small graph has as many moments to die in as a large one.
    connection.BATCH_ROWS, fitting.CHECKPOINT_SECONDS = 500, 0
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            getattr(PhosKG(home=home, **QUICK), phase)(*argument)
    except (PhosKGError, OSError) as error:
        print(f"  it said: {error}", flush=True)
        sys.exit(2)


class Reader(Thread):
    def __init__(self, trial):
        super().__init__(daemon=True)
        self.kg, self.trial, self.answers, self.wrong, self.stopping = trial.kg, trial, 0, [], False
        self.expected, self.refusals = self.ask(), 0

    def ask(self):
        protein = {"protein": "SYN00001"}
        tables = self.kg.query("top-sites", disease=DISEASE), self.kg.query("site-scores", **protein)
        assert all(table.run_id.nunique() == 1 for table in tables), "no run, or two"
        return [table[["site", "score"]].to_numpy().tolist() for table in tables]

    def run(self):
        while not self.stopping:
            asked = time.monotonic()
            try:
                assert self.ask() == self.expected, "part of a run"
                self.answers += 1
            except Exception as error:
                if isinstance(error, Unavailable) and "disk" in str(error) and asked < self.trial.full_until:
                    self.refusals += 1
                else:
                    self.wrong.append(traceback.format_exc())
            time.sleep(0.1)


class Trial:
    def __init__(self, folder, disk):
        self.disk, self.full_until, self.kg = disk, 0, PhosKG(home=disk / "home", **QUICK)
        self.processes = multiprocessing.get_context("forkserver")
        self.processes.set_forkserver_preload(["__main__", "ml.train", "transformers.models.esm.modeling_esm"])
        self.releases = small, large = folder / "small", folder / "large"
        generate_sources(small, 100)
        generate_sources(large, 100)
        generate_sources(folder / "more", 250)
        # The larger release has 150 more proteins and their sites, and leaves the run's predictions standing.
        for name in "uniprot/human_reviewed.tsv.gz", "psp/Phosphorylation_site_dataset.gz":
            table = pd.read_csv(folder / "more" / name, sep="\t", skiprows=3 * name.startswith("psp"), dtype=str)
            later = table[table.filter(["Entry", "ACC_ID"]).iloc[:, 0] > "SYN00100"]
            later.to_csv(large / name.replace("/", "/more_"), sep="\t", index=False)

        self.graphs, self.seconds = {}, {}
        for release in large, small:
            self.seconds["load"] = self.finish("load", release, False, True)
            self.graphs[release] = self.kg.query(LOADED).to_dict()
        self.seconds["train"] = self.finish("train")
        self.run = last_published(self.kg.settings.home / "runs")
        for name in "ab":
            copy = shutil.copytree(self.run.folder, self.run.folder.with_name(name))
            (copy / "run.json").write_text(json.dumps(self.run.record | {"id": name}))
            self.seconds["publish"] = self.finish("publish", name)
        self.edges, self.loaded = self.kg.query(EDGES_BY_RUN).n[0], small

    def start(self, phase, *argument):
        process = self.processes.Process(target=command, args=(self.kg.settings.home, phase, argument))
        process.start()
        return process

    def finish(self, phase, *argument):
        started, process = time.monotonic(), self.start(phase, *argument)
        process.join()
        assert process.exitcode == 0, f"the next {phase} did not recover"
        return time.monotonic() - started

    def live(self):
        [live] = [run["id"] for run in self.kg.runs() if run["live"]]
        assert self.kg.query("provenance").run_id.tolist() == [live]
        return live

    def round(self, victim, phase, moment):
        """Returns whether the fault met the command while it ran."""
        if phase == "train" and self.loaded != self.releases[0]:
            self.finish("load", self.releases[0], False, True)
            self.loaded = self.releases[0]
        other = self.releases[self.loaded == self.releases[0]]
        argument = {"load": (other, False, True), "publish": ("ab"[self.live() == "a"],), "train": ()}[phase]
        started, process = time.monotonic(), self.start(phase, *argument)
        process.join(moment * self.seconds[phase])
        if not process.is_alive():  # A warm server is faster.
            assert process.exitcode == 0
            self.seconds[phase] = time.monotonic() - started
            victim = None
        if victim == "phoskg":
            process.kill()
        elif victim == "neo4j":
            self.kg.server.process().kill()
        elif victim == "disk":
            self.full_until = math.inf
            with contextlib.suppress(OSError), (self.disk / "filler").open("wb", buffering=0) as filler:
                while process.is_alive() or not filler.tell():  # Again and again, since the command frees space too.
                    with contextlib.suppress(OSError):
                        filler.write(bytes(2**22))
                        continue
                    time.sleep(0.01)
        process.join()
        assert process.exitcode in (0, 2, -9), "it ended in a traceback"
        time.sleep(0.3)  # The reader's turn.
        (self.disk / "filler").unlink(missing_ok=True)
        self.full_until = min(self.full_until, time.monotonic())
        self.live()

        self.finish(phase, *argument)
        self.loaded = other if phase == "load" else self.loaded
        assert self.kg.status()["complete"] and self.kg.query(LOADED).to_dict() == self.graphs[self.loaded]
        assert self.kg.query(EDGES_BY_RUN).to_numpy().tolist() == [[self.live(), self.edges]]
        assert last_published(self.run.folder.parent).id == self.live()
        for folder in set(self.run.folder.parent.glob("2*")) - {self.run.folder}:
            for path in self.run.folder.glob("*.safetensors"):
                assert (folder / path.name).read_bytes() == path.read_bytes(), "a resumed training differs"
            shutil.rmtree(folder)
        return bool(victim)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("rounds", nargs="+", type=lambda text: text.split("="))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    (disk := options.folder / "disk").mkdir(parents=True)
    if "disk" in dict(options.rounds):
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=300m", "tmpfs", disk], check=True)
    rng, met = random.Random(options.seed), Counter()
    try:
        trial = Trial(options.folder, disk)
        (reader := Reader(trial)).start()
        for victim, count in options.rounds:
            while sum(met[victim, phase] for phase in PHASES) < int(count):  # One that comes too late does not count.
                phase, moment = min(PHASES, key=lambda phase: met[victim, phase]), rng.random()
                met[victim, phase] += trial.round(victim, phase, moment)
                print(f"{victim}, {moment:.0%} into {phase}: recovered; {reader.answers} whole answers", flush=True)
                assert not reader.wrong, reader.wrong[0]
        reader.stopping = True
        reader.join()
        print(f"{met.total()} faults, {reader.answers} whole answers and no other;", end=" ")
        print(f"{reader.refusals} times a message that the disk was full.")
    finally:
        PhosKG(home=disk / "home").server.stop()


if __name__ == "__main__":
    main()

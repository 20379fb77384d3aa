"""Time each feature through each interface that offers it: `python -m benchmarks WORK --sources DIR`.

WORK gets a home and an empty cache for each size, and `results.csv`. Cold is the first call of a new process, with
Neo4j's plans forgotten; warm is the median of those after it. Memory is the peak, Neo4j included and Chromium not.
"""

import argparse
import contextlib
import csv
import os
import random
import re
import shlex
import statistics
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from benchmarks.features import BUILDING, USING, evaluate
from benchmarks.measure import measure
from cypher.library import named_queries
from ml.runs import list_runs
from phoskg import PhosKG

SIZES = "demo", "real", "tenfold"
WARM_SECONDS, WARM_CALLS = 2, 5  # A warm call is repeated until either is reached.


class Bench:
    def __init__(self, size, sources, only, log):
        self.size, self.only, self.log, self.kg = size, only, log, PhosKG()
        self.fields = {"sources": str(sources)}

    def wanted(self, name, interface):
        return re.search(self.only, f"{name}: {interface}")

    def filled(self, text):
        runs = [run.id for run in list_runs(self.kg.settings.home / "runs")] or [""]
        return text.format(first=runs[0], newest=runs[-1], **self.fields)

    def time(self, name, interface, call, pid=None, states=("cold", "warm"), before=None):
        for state in states:
            costs = []
            if state == "cold" and self.kg.server.process():
                with self.kg.database() as db:
                    db.read("CALL db.clearQueryCaches()")
            most = WARM_CALLS if state == "warm" and len(states) > 1 else 1
            while len(costs) < most and sum(seconds for seconds, _ in costs) < WARM_SECONDS:
                if before:
                    before()
                costs.append(measure(self.kg, call, pid))
            figures = (f"{statistics.median(column):.3f}" for column in zip(*costs))
            with Path("..", "results.csv").open("a", newline="") as results:
                csv.writer(results).writerow(row := [self.size, name, interface, state, *figures])
            print("{:8}{:27}{:14}{:5}{:>9} s{:>7} GB".format(*row), flush=True)

    def cli(self, name, feature):
        command = [sys.executable, "-m", "phoskg", *shlex.split(self.filled(feature.cli))]
        run = partial(subprocess.run, command, stdout=subprocess.DEVNULL, stderr=self.log, check=True)
        self.time(name, "cli", run, os.getpid(), ["cold"] if feature.long else ["cold", "warm"])

    def api(self, name, feature):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pid, expression = pool.submit(os.getpid).result(), self.filled(feature.api)
            states = ["warm"] if feature.long else ["cold", "warm"]
            self.time(name, "api", lambda: pool.submit(evaluate, expression).result(), pid, states)

    def cypher(self, name, feature):
        parameters = {each: self.filled(field) for each, field in feature.parameters.items()}
        with self.kg.database() as db:
            self.time(name, "cypher", partial(db.read, named_queries()[feature.cypher].text, **parameters))

    def calls(self, features):
        for name, feature in features.items():
            for interface in "cypher", "cli", "api":
                if getattr(feature, interface) and self.wanted(name, interface):
                    getattr(self, interface)(name, feature)

    def pages(self):
        from benchmarks.pages import dashboard

        pages = {name: (self.filled(each.page), each.drawn) for name, each in USING.items() if each.page}
        if pages := {name: page for name, page in pages.items() if self.wanted(name, "page")}:
            with dashboard(self.log) as site:
                for name, page in pages.items():
                    self.time(name, "page", partial(site.open, *page), site.pid)
                    if "#" not in page[0]:
                        self.time(name, "page by link", partial(site.follow, *page), site.pid, ["warm"], site.leave)
                if self.wanted("20 visitors", "page"):
                    linked = [page for page in pages.values() if "#" not in page[0]]
                    self.time("20 visitors", "page", partial(site.crowd, linked), site.pid, ["warm"])

    def peers(self):
        """Each prints its own ratios."""
        for module in "graph_io", "scan", "dual_view", "similarity":
            if self.size == "real" and self.wanted(module, "peer"):
                subprocess.run([sys.executable, "-m", f"benchmarks.{module}", self.fields["sources"]], check=True)

    def run(self, seed):
        from benchmarks.inputs import hubs, write_inputs

        self.calls(BUILDING)
        if list_runs(self.kg.settings.home / "runs") and self.kg.status()["run"]:
            self.fields |= hubs(self.kg)
            write_inputs(self.kg, Path(), seed)
            self.pages()
            self.calls(USING)
            self.peers()


def sources_of(size, real):
    from benchmarks.tenfold import write_tenfold
    from kg_loader.synthetic import generate_sources

    if size != "real" and not Path("sources").exists():
        generate_sources(Path("sources")) if size == "demo" else write_tenfold(real, Path("sources"))
    return real if size == "real" else Path("sources").resolve()


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--sources", type=Path, help="the real sources; without them only the demo is timed")
    parser.add_argument("--size", choices=SIZES, action="append")
    parser.add_argument("--only", default="", help="a regular expression over 'FEATURE: INTERFACE'")
    parser.add_argument("--seed", type=int, default=random.randrange(2**31), help="of the inputs; by default a new one")
    options = parser.parse_args()
    real, root = options.sources and options.sources.resolve(), str(Path(__file__).parents[1])
    print(f"Seed {options.seed}")
    for size in options.size or (SIZES if real else SIZES[:1]):
        (folder := options.work.resolve() / size).mkdir(parents=True, exist_ok=True)
        os.environ.update(PHOSKG_HOME=str(folder / "home"), PHOSKG_CACHE=str(folder / "cache"), NEO4J_URI="")
        os.environ.update(PYTHONPATH=root, STREAMLIT_SERVER_HEADLESS="true")
        with contextlib.chdir(folder), Path("log.txt").open("a") as log, contextlib.redirect_stderr(log):
            bench = Bench(size, sources_of(size, real), options.only, log)
            try:
                bench.run(options.seed)
            finally:
                bench.kg.server.stop()


if __name__ == "__main__":
    main()

"""The time and memory of a job, its Neo4j included."""

import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from threading import Event, Thread

import psutil


@dataclass
class Cost:
    seconds: float = 0
    processor: float = 0
    peak_gb: float = 0


@contextmanager
def watching(kg, pid=None):
    """The cost of the block: to the process `pid`, its children and the server of `kg`."""
    cost, done, used = Cost(), Event(), {}

    def look():
        with suppress(psutil.Error):
            family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)] if pid else []
            processes = {*family, kg.server.process()} - {None}
            used.update({each: sum(each.cpu_times()[:2]) for each in processes})
            cost.peak_gb = max(cost.peak_gb, sum(each.memory_info().rss for each in processes) / 2**30)

    def keep_looking():
        while not done.wait(0.25):
            look()

    look()
    before, watcher, started = sum(used.values()), Thread(target=keep_looking), time.perf_counter()
    watcher.start()
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - started
        done.set()
        watcher.join()
        look()
        cost.processor = sum(used.values()) - before

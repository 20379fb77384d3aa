"""The time and memory of a PhosKG command, its Neo4j included: `python -m benchmarks.measure run --sources DIR`."""

import contextlib
import subprocess
import sys
import time
from dataclasses import dataclass

import psutil

from phoskg import PhosKG


@dataclass
class Cost:
    seconds: float = 0
    processor: float = 0
    peak_gb: float = 0

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.processor:.1f} s of processor time, peak {self.peak_gb:.1f} GB"


def measure(kg, command, **options):
    """Of any command line, in the home of `kg`."""
    cost, started, server = Cost(), time.perf_counter(), kg.server.process()
    used = {}
    before = sum(server.cpu_times()[:2]) if server else 0
    with psutil.Popen(command, **options) as process:
        while True:
            memory = 0
            for each in filter(None, [process, server := server or kg.server.process()]):
                with contextlib.suppress(psutil.Error):
                    memory += each.memory_info().rss
                    used[each.pid] = sum(each.cpu_times()[:2])
            cost.peak_gb = max(cost.peak_gb, memory / 2**30)
            with contextlib.suppress(psutil.TimeoutExpired):
                if code := process.wait(0.1):
                    raise subprocess.CalledProcessError(code, command)
                break
    cost.seconds, cost.processor = time.perf_counter() - started, sum(used.values()) - before
    return cost


if __name__ == "__main__":
    print(measure(PhosKG(), [sys.executable, "-m", "phoskg", *sys.argv[1:]]))

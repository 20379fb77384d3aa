"""The time and memory of a job, its Neo4j included."""

import time
from contextlib import suppress
from threading import Event, Thread

import psutil


def measure(kg, job, pid=None):
    """Seconds, and the peak in GB of the process `pid`, its children and the server of `kg`, but never of this one."""
    done, peaks = Event(), [0]

    def look():
        with suppress(psutil.Error):
            family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)] if pid else []
            processes = {*family, kg.server.process()} - {None, psutil.Process()}
            peaks.append(sum(each.memory_info().rss for each in processes))

    def keep_looking():
        while not done.wait(0.25):
            look()

    Thread(target=keep_looking).start()
    try:
        started = time.perf_counter()
        job()
        seconds = time.perf_counter() - started
    finally:
        done.set()
    look()
    return seconds, max(peaks) / 2**30

"""Progress and notices, always on stderr so that stdout holds results alone."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def track(items: Iterable[T], title: str, total: int | None = None) -> Iterable[T]:
    """Show a bar over `items`; a log file gets an update every 15 s instead."""
    interval = 0.5 if sys.stderr.isatty() else 15
    return tqdm(
        items, f"  {title}", total, leave=False, delay=interval, mininterval=interval, maxinterval=interval, miniters=1
    )


@contextmanager
def stage(title: str, seconds: dict[str, float] | None = None) -> Iterator[None]:
    """Announce a step and its duration, which is also kept in `seconds`."""
    say(f"{title} ...")
    start = time.perf_counter()
    yield
    elapsed = round(time.perf_counter() - start, 1)
    say(f"{title}: {elapsed} s")
    if seconds is not None:
        seconds[title] = elapsed

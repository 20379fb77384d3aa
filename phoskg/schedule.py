"""`schedule`: start `retrain` at cron's times, each time in a process of its own."""

import json
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError
from filelock import FileLock, Timeout
from tzlocal import get_localzone_name

from cypher.atomic import write_whole
from cypher.errors import PhosKGError
from phoskg.history import read_history, record
from phoskg.retraining import FAILED

NICKNAMES = {"@hourly": "0 * * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
NICKNAMES |= dict.fromkeys(["@daily", "@midnight"], "0 0 * * *") | dict.fromkeys(["@yearly", "@annually"], "0 0 1 1 *")
POLL_SECONDS = 0.25
STATE = "schedule.json"


@dataclass(frozen=True)
class Cron:
    expression: str
    zone: str

    @classmethod
    def parse(cls, expression: str, zone: str | None) -> "Cron":
        cron = cls(NICKNAMES.get(expression.strip().lower(), expression), zone or get_localzone_name() or "UTC")
        try:
            if len(cron.expression.split()) != 5:
                raise CronSimError("It needs five fields")
            next(cron.after(datetime.now(UTC)))
        except (CronSimError, StopIteration) as error:
            cause = str(error) or "It never falls due"
            raise PhosKGError(
                f"'{expression}' is no cron schedule. {cause}. Sundays at 3:00 are '0 3 * * 0'."
            ) from error
        except (ZoneInfoNotFoundError, ValueError, OSError) as error:
            raise PhosKGError(f"There is no time zone '{cron.zone}'. Write it like Europe/Berlin.") from error
        return cron

    def after(self, moment: datetime) -> Iterator[datetime]:
        times = CronSim(self.expression, moment.astimezone(ZoneInfo(self.zone)))
        # In the hour that repeats, a fixed time counts the first time round, which may have passed.
        return (due for due in times if due.timestamp() > moment.timestamp())

    def describe(self, count: int = 3) -> str:
        times = ", ".join(f"{due:%a %Y-%m-%d %H:%M %Z}" for due in islice(self.after(datetime.now(UTC)), count))
        return f"'{self.expression}' in {self.zone} is next due {times}."


def run_schedule(home: Path, cron: Cron, arguments: Sequence[str]) -> None:
    """Until SIGTERM or Ctrl-C. Times that pass while it is down or busy are made up by one run."""
    stopping: list[int] = []
    for number in signal.SIGTERM, signal.SIGINT:
        signal.signal(number, lambda number, _: stopping.append(number))
    home.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(home / ".schedule.lock", blocking=False):
            served = _served_until(home, cron)
            while not stopping:
                due = next(cron.after(served))
                print(cron.describe() if due > datetime.now(UTC) else f"Making up the run of {due}.", flush=True)
                while not stopping and due > datetime.now(UTC):  # By the clock, which a suspended machine moves on.
                    time.sleep(POLL_SECONDS)
                started = datetime.now(UTC)
                if not stopping and _retrain(home, arguments, stopping):
                    served = _note_served(home, cron, started)
    except Timeout as error:
        raise PhosKGError("A schedule is running in this home already. Stop it first.") from error
    print("Stopped.")


def _served_until(home: Path, cron: Cron) -> datetime:
    """The start of this schedule's last finished run, or of the schedule itself."""
    path = home / STATE
    state: dict[str, Any] = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    if state.get("cron") == vars(cron):
        return datetime.fromisoformat(state["served"])
    return _note_served(home, cron, datetime.now(UTC))


def _note_served(home: Path, cron: Cron, moment: datetime) -> datetime:
    try:
        write_whole(home / STATE, json.dumps({"cron": vars(cron), "served": moment.isoformat()}))
    except OSError as error:
        print(f"Cannot note the time in {home / STATE}: {error}", file=sys.stderr)
    return moment


def _retrain(home: Path, arguments: Sequence[str], stopping: list[int]) -> bool:
    """False if it was stopped midway."""
    before = len(read_history(home))
    with subprocess.Popen([sys.executable, "-m", "phoskg", "retrain", *arguments]) as child:
        while child.poll() is None:
            time.sleep(POLL_SECONDS)
            if stopping:
                child.terminate()
                return False
    if child.returncode and len(read_history(home)) == before:
        record(home, "failed", f"The retraining died with status {child.returncode}.", FAILED)
    return True

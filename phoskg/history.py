"""What came of each retraining, a line of JSON for each. It outlives pruned runs."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

HISTORY = "retraining.jsonl"
Summary = dict[str, Any]


def record(home: Path, outcome: str, reason: str, exit_code: int, **details: Any) -> Summary:
    summary: Summary = {"time": datetime.now(UTC).isoformat(timespec="seconds"), "outcome": outcome, "reason": reason}
    summary |= {"exit_code": exit_code, "run": None, "sources": None, "predictions": None, "pruned": []} | details
    # A full disk must not hide the outcome from the caller. The leading break closes a line that one has cut short.
    with suppress(OSError), (home / HISTORY).open("a", encoding="utf-8") as stream:
        stream.write("\n" + json.dumps(summary))
    return summary


def read_history(home: Path) -> list[Summary]:
    summaries = []
    for line in (home / HISTORY).read_text(encoding="utf-8").splitlines() if (home / HISTORY).exists() else []:
        with suppress(ValueError):
            summaries.append(json.loads(line))
    return summaries

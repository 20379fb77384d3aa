"""The part of the API that runs unattended: retraining, and backups."""

import json
from pathlib import Path
from typing import Any

from cypher.connection import Database
from cypher.errors import PhosKGError, Unavailable
from cypher.progress import stage
from ml.runs import Run, list_runs, prune
from phoskg.history import Summary, read_history, record
from phoskg.pipeline import Pipeline, inputs_of

FAILED, BAD_INPUT, RUN_REFUSED = 1, 2, 3


class Retraining(Pipeline):
    def retrain(self, sources: Path | str | None = None, fetch: bool = False, allow_shrink: bool = False) -> Summary:
        """Load, train what the change touches, and publish if the run passes. The summary says how it went."""
        home = self.settings.home
        try:
            with self._exclusive() as db:
                folder = self.sources_folder(sources)
                if fetch:
                    self.fetch(folder)
                self.load(folder, allow_shrink=allow_shrink)
                return record(home, **self._renew(db))
        except (Unavailable, OSError) as error:
            return record(home, "failed", str(error), FAILED)
        except PhosKGError as error:
            return record(home, "refused", str(error), BAD_INPUT)
        except Exception as error:
            record(home, "failed", repr(error), FAILED)
            raise

    def sources_folder(self, given: Path | str | None = None) -> Path:
        """`given`, or else the folder of the last load."""
        if not given:
            with self.database() as db:
                if not (given := db.state().get("folder")):
                    raise PhosKGError("This home has no folder of sources on record. Pass --sources DIR.")
        return Path(given)

    def history(self) -> list[Summary]:
        """The summary of each retraining, oldest first."""
        return read_history(self.settings.home)

    def backup(self, out: Path | str, overwrite: bool = False) -> None:
        """Save the database, with your own additions, and the runs in one file."""
        from phoskg.backup import save_backup
        from phoskg.output import check_writable

        check_writable(Path(out))
        if Path(out).exists() and not overwrite:
            raise PhosKGError(f"{out} exists. Name another file, or pass --overwrite.")
        with self._exclusive() as db, stage("Backing up"):
            save_backup(db, self.settings.home, Path(out))

    def restore(self, backup: Path | str, overwrite: bool = False) -> None:
        """Make this home what the one in the backup was."""
        from phoskg.backup import check_backup, restore_backup

        check_backup(Path(backup))
        with self._exclusive() as db, stage("Restoring"):
            restore_backup(db, self.settings.home, Path(backup), overwrite, bool(self.settings.neo4j_uri))

    def _renew(self, db: Database) -> dict[str, Any]:
        live = self._live_run_if_any(db)
        chosen = live.record["chosen"] if live else {}
        for name, value in self.settings.chosen.items():
            chosen = chosen | {name: chosen.get(name, {}) | value if isinstance(value, dict) else value}
        inputs = inputs_of(db, chosen)
        tried = [run for run in (live, *list_runs(self._runs)[-1:]) if run and run.record.get("inputs") == inputs]
        if tried and (tried[0] is live or tried[0].verdict):
            fate = "is live" if tried[0] is live else "was refused" if tried[0].refusal else "was taken down"
            reason = f"Nothing has changed since run {tried[0].id}, which {fate}."
            return {"outcome": "unchanged", "reason": reason, "exit_code": 0, "run": tried[0].id}

        from ml.changes import summarise_changes
        from ml.gate import judge

        # A run without a verdict was trained, but its publishing was killed.
        run = tried[0] if tried else self._train(chosen, live)
        passed, reason = judge(run, live)
        details: dict[str, Any] = {
            "run": run.id,
            "sources": _source_changes(run, live) | {"graph": json.loads(db.state()["report"])["changes"]},
            "predictions": live and summarise_changes(live, run),
        }
        if passed:
            self.publish(run.id)
        run.set_verdict(passed, reason)
        now = db.live_run() or {}
        details["pruned"] = prune(self._runs, self.settings.keep_runs, {now.get("id"), now.get("previous")})
        outcome, code = ("published", 0) if passed else ("refused", RUN_REFUSED)
        return {"outcome": outcome, "reason": reason, "exit_code": code, **details}


def _source_changes(run: Run, live: Run | None) -> dict[str, list[str]]:
    now, before = set(run.record["sources"]), set(live.record["sources"] if live else [])
    return {"now": sorted(now - before), "before": sorted(before - now)}

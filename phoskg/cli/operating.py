"""Commands that keep a home going: retraining, and the database."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from phoskg.cli.options import (
    AllowShrink,
    Cluster,
    Fetch,
    Json,
    LastSources,
    Overrides,
    Overwrite,
    app,
    db,
    import_driver_alone,
    open_home,
)


@app.command()
def retrain(
    sources: LastSources = None,
    fetch: Fetch = False,
    allow_shrink: AllowShrink = False,
    as_json: Json = False,
    cluster: Cluster = None,
    overrides: Overrides = None,
) -> None:
    """Redo what has changed, and publish if the new run passes. Exit code 3: it did not."""
    from phoskg import output, reports

    summary = open_home(overrides, cluster=cluster).retrain(sources, fetch, allow_shrink)
    if as_json:
        print(output.as_json(summary))
    elif summary["exit_code"] and not summary["run"]:
        print(f"Error: {summary['reason']}", file=sys.stderr)
    else:
        reports.print_retraining(summary)
    raise typer.Exit(summary["exit_code"])


@app.command()
def schedule(
    cron: Annotated[str, typer.Option(metavar="EXPR", help="Five fields: '0 3 * * 0' is Sundays at 3:00.")],
    timezone: Annotated[str | None, typer.Option(metavar="ZONE", help="Default: this machine's.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print the next times.")] = False,
    sources: LastSources = None,
    fetch: Fetch = False,
    cluster: Cluster = None,
    overrides: Overrides = None,
) -> None:
    """Retrain at cron's times, until stopped."""
    from kg_loader.files import source_files
    from phoskg.schedule import Cron, run_schedule

    times, kg = Cron.parse(cron, timezone), open_home(overrides)
    if dry_run:
        print(times.describe(5))
        return
    if not fetch or not sources:  # What every run would fail on is said now.
        source_files(kg.sources_folder(sources))
    given = {"sources": sources, "cluster": cluster, "set": f"home={kg.settings.home}"}
    arguments = [f"--{name}={value}" for name, value in given.items() if value] + ["--fetch"] * fetch
    run_schedule(kg.settings.home, times, [*arguments, *(f"--set={pair}" for pair in overrides or [])])


@db.command()
def start() -> None:
    """Start the embedded server, which then runs until `db stop`."""
    kg = open_home()
    if not kg.settings.neo4j_uri:
        kg.server.start()
    status()


@db.command()
def stop() -> None:
    """Stop the embedded server."""
    print("Stopped." if open_home().server.stop() else "The embedded server is not running.")


@db.command()
def status() -> None:
    """Say whether the database runs, how to connect to it and what it holds."""
    from phoskg import reports

    import_driver_alone()
    kg = open_home()
    if uri := kg.settings.neo4j_uri:
        state = kg.status()
        print(f"Your server runs at {uri}.")
    elif kg.server.process():
        state = kg.status()
        print(f"Running at {kg.server.login().uri}. The user is neo4j; the password is in {kg.server.password_file}")
    else:
        print("Stopped. Any command that needs it starts it, as does `phoskg db start`.")
        return
    reports.print_status(state)


@db.command()
def backup(out: Annotated[Path, typer.Argument(metavar="FILE")], overwrite: Overwrite = False) -> None:
    """Save the graph, your own additions and the runs in one ZIP file."""
    open_home().backup(out, overwrite)
    print(f"Saved {out}: {out.stat().st_size / 1e6:,.1f} MB.")


@db.command()
def restore(path: Annotated[Path, typer.Argument(metavar="FILE")], overwrite: Overwrite = False) -> None:
    """Bring a backup into this home."""
    open_home().restore(path, overwrite)
    status()

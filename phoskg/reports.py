"""What a load, a run, a retraining, an evaluation and an enrichment tell the user."""

from collections import Counter
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from phoskg.output import Row, print_table, save_csv

if TYPE_CHECKING:
    from phoskg.enrichment import Enrichment


def metric_rows(metrics: dict[str, dict]) -> list[Row]:
    return [
        {"model": model, "metric": name, "held out": value, "baseline": found["baseline"][name]}
        for model, found in metrics.items()
        for name, value in found["model"].items()
    ]


def metric_notes(metrics: dict[str, dict]) -> list[str]:
    return [f"{model}: {found['held_out']}. Baseline: {found['baseline_is']}." for model, found in metrics.items()]


def print_run(record: Row) -> None:
    print(f"Run {record['id']}" + (" (synthetic data)" if record["synthetic"] else ""))
    print_table(["model", "metric", "held out", "baseline"], metric_rows(record["metrics"]))
    print(*metric_notes(record["metrics"]), first_diseases_note(record), sep="\n")


def first_diseases_note(record: Row) -> str:
    counts = Counter(record["overview"]["first_diseases"])
    shares = ", ".join(f"{name} for {count / counts.total():.0%}" for name, count in counts.most_common(3))
    return f"{len(counts)} diseases come first over {counts.total():,} sites: {shares}."


def print_evaluation(report: Row) -> None:
    for name, result in report["protocols"].items():
        print(f"{name}: {result['size']}" + (" (synthetic data)" if report["synthetic"] else ""))
        rows = [
            {"model": model, **{metric: cell["value"] for metric, cell in cells.items()}}
            for model, cells in result["models"].items()
        ]
        print_table(list(rows[0]), rows)


def report_enrichment(found: "Enrichment", folder: Path | None) -> None:
    print(found.coverage)
    tables = {"terms": found.terms} | ({} if found.activity is None else {"kinase_activity": found.activity})
    shown = [
        *found.terms.groupby("evidence"),
        *([] if found.activity is None else [("kinase activity", found.activity)]),
    ]
    for title, table in shown:
        print(f"\n{title}: {(table.fdr <= 0.05).sum()} of {len(table)} tested have an FDR of 0.05 or less")
        print_table(
            [name for name in table if name not in ("evidence", "id", "sites")], table.head(10).to_dict("records")
        )
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
        for name, table in tables.items():
            save_csv(table, folder / f"{name}.csv")


def print_load(report: Row) -> None:
    if report["synthetic"]:
        print("These sources are synthetic.")
    models = [file for file in report["files"] if file["kind"] == "structure"]
    for file in report["files"]:
        if file["kind"] != "structure" or file["skipped"]:
            print(f"{file['path']} ({file['kind']}): {file['loaded']:,} of {file['rows']:,} rows loaded")
        for reason, count in Counter(file["skipped"]).most_common():
            print(f"  {count:,} skipped: {reason} (first on line {file['first_skipped_line'][reason]})")
        for remark, count in Counter(file["notes"]).most_common():
            print(f"  {count:,} noted: {remark}")
    if models:
        print(f"Structures: {sum(file['loaded'] for file in models):,} of {len(models):,} files loaded")
    for name in report["unclaimed"]:
        print(f"Not read, since no reader knows its columns: {name}")
    for name in (name for name, id in report["diseases"].items() if not id):
        options = "; ".join(f"{term} ({id})" for id, term in report["candidates"].get(name, {}).items())
        print(f"Disease not matched: {name}" + (f". It could be {options}" if options else ""))
    for kind, cost in report["missing"].items():
        print(f"Without {kind}: {cost}")
    changes = report.get("changes", {})
    columns = ["added", "changed", "withdrawn"] if changes else []
    counts = (report["nodes"] | report["edges"]).items()
    rows = [{"graph": name, "count": n, **changes.get(name, {})} for name, n in counts]
    print_table(["graph", "count", *columns], rows)
    if report.get("changes") == {}:
        print("Nothing changed.")


def print_runs(records: list[Row], history: list[Row]) -> None:
    rows = run_rows(records)
    print_table(list(dict.fromkeys(chain(["run", "live", "data"], *rows))), rows)
    for line in retraining_notes(records, history):
        print(line)


def retraining_notes(records: list[Row], history: list[Row]) -> list[str]:
    notes = [f"Run {record['id']} was refused. {record['refused']}" for record in records if record["refused"]]
    notes += [f"Last retraining, {last['time']}: {last['outcome']}. {last['reason']}" for last in history[-1:]]
    changes = [each["predictions"] for each in history if each["outcome"] == "published" and each["predictions"]]
    if (total := sum(map(Counter, changes), Counter[str]()))["newly_curated"]:
        notes.append(f"Track record: {_track_record(total)}")
    return notes


def _track_record(counts: Row) -> str:
    new, found, trivial = (counts[name] for name in ("newly_curated", "in_top_diseases", "in_commonest_diseases"))
    return (
        f"of {new:,} pairs curated since a run went live, it had {found:,} among their site's top diseases. "
        f"As many of the commonest diseases would have had {trivial:,}."
    )


def print_retraining(summary: Row) -> None:
    print(f"{summary['outcome'].title()}{' run ' + summary['run'] if summary['sources'] else ''}: {summary['reason']}")
    for when in ("before", "now") if summary["sources"] else ():
        for source in summary["sources"][when]:
            print(f"  {when}: {source}")
    if counts := summary["predictions"]:
        print("Predictions: {gained:,} gained, {lost:,} lost, {confirmed:,} confirmed.".format(**counts))
        if counts["newly_curated"]:
            print(f"The run before: {_track_record(counts)}")
    for run in summary["pruned"]:
        print(f"Deleted run {run}.")


def run_rows(records: list[Row]) -> list[Row]:
    rows = []
    for record in records:
        row = {"run": record["id"], "live": "yes" if record["live"] else "", "data": record["fingerprint"][:8]}
        row["live"] = "refused" if record["refused"] else row["live"]
        row["data"] += " synthetic" if record["synthetic"] else ""
        for model, found in record["metrics"].items():
            metric, value = next(iter(found["model"].items()))
            row[f"{model} {metric.split()[0]} (baseline)"] = f"{value:.3f} ({found['baseline'][metric]:.3f})"
        rows.append(row)
    return rows


def print_status(status: Row) -> None:
    if status["complete"]:
        nodes, edges = (sum(status["report"][part].values()) for part in ("nodes", "edges"))
        kind = "synthetic sources" if status["synthetic"] else "sources"
        print(f"Loaded {status['loaded_at']} from {kind}: {nodes:,} nodes and {edges:,} edges.")
    else:
        print("The graph is empty." if status["complete"] is None else "The last load has not finished.")
    print(f"Run {status['run']['id']} is live." if status["run"] else "No run is live.")

"""The command line: arguments in, API calls, results out."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import phoskg
from cypher.errors import PhosKGError

app = typer.Typer(
    help="Which phosphosites matter in which disease.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
db = typer.Typer(help="Start, stop, inspect, back up or restore the database.", no_args_is_help=True)
app.add_typer(db, name="db")


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


Sources = Annotated[Path, typer.Option(metavar="DIR", help="The folder of source files.")]
AllowShrink = Annotated[bool, typer.Option("--allow-shrink", help="Accept a missing or much smaller source.")]
Model = Annotated[str | None, typer.Option(metavar="NAME", help="The association model: ranker or dual-view.")]
Device = Annotated[str | None, typer.Option(help="auto, cpu, cuda or cuda:N.")]
Seed = Annotated[int | None, typer.Option(help="The same seed repeats a run.")]
Overrides = Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Any setting.")]
Out = Annotated[Path, typer.Option(metavar="FILE", help="The CSV file to write.")]
FoldChange = Annotated[str | None, typer.Option(metavar="COLUMN", help="Ratios, or their logarithms.")]
Columns = Annotated[
    list[str] | None, typer.Option(metavar="ROLE=COLUMN", help="site, protein, gene, flank, peptide, ...")
]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The worksheet with the sites.")]
Organism = Annotated[str, typer.Option(metavar="NAME", help="human, mouse, rat, ...; by default, as the table shows.")]
Orthologs = Annotated[bool, typer.Option("--orthologs", help="Take other species' sites to their human orthologues.")]
Fasta = Annotated[Path | None, typer.Option(metavar="FILE", help="The protein database that was searched.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to share the work with.")]
AllProteins = Annotated[
    bool | None, typer.Option("--all-proteins/--disease-proteins", help="Which to score; by default all on a GPU.")
]
LastSources = Annotated[Path | None, typer.Option(metavar="DIR", help="Default: those of the last load.")]
Fetch = Annotated[bool, typer.Option("--fetch", help="Download the open sources first.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is there.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Port = Annotated[int | None, typer.Option(min=1, max=65535, help="Default: the first free one from 8501.")]


def _open(overrides: list[str] | None = None, **options: Any) -> "phoskg.PhosKG":
    from phoskg.settings import nested, parse_pairs

    given = {name: value for name, value in options.items() if value is not None}
    return phoskg.PhosKG(**nested(parse_pairs(overrides or []) | given))


def _run_pipeline(kg: "phoskg.PhosKG", sources: Path, allow_shrink: bool = False) -> None:
    from phoskg import output

    output.print_load(kg.load(sources, allow_shrink=allow_shrink))
    trained = kg.train()
    output.print_run(trained.record)
    _publish(kg, trained.id)


def _publish(kg: "phoskg.PhosKG", run_id: str) -> None:
    edges = " and ".join(f"{count:,} {name}" for name, count in kg.publish(run_id).items())
    print(f"Run {run_id} is live, with {edges} edges.")


@app.command()
def demo(
    dashboard: Annotated[bool, typer.Option(help="Open the dashboard at the end.")] = True, port: Port = None
) -> None:
    """Run the whole pipeline on generated sources, in a home of its own."""
    from phoskg.demo import prepare_demo
    from phoskg.serve import serve

    kg, sources = prepare_demo(_open().settings.home)
    try:
        _run_pipeline(kg, sources, allow_shrink=True)
        print(f"To query the demo, set PHOSKG_HOME to {kg.settings.home}", flush=True)
        if dashboard:
            serve(kg, port)
    finally:
        kg.server.stop()


@app.command()
def fetch(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("sources"),
    structures: Annotated[bool, typer.Option(help="AlphaFold models of the proteins with a disease site.")] = True,
) -> None:
    """Download the open sources: PTMD, CTD, UniProt and AlphaFold models."""
    _open().fetch(folder, structures)


@app.command()
def run(
    sources: Sources,
    allow_shrink: AllowShrink = False,
    model: Model = None,
    device: Device = None,
    seed: Seed = None,
    all_proteins: AllProteins = None,
    cluster: Cluster = None,
    overrides: Overrides = None,
) -> None:
    """Load, export, train both models and publish."""
    kg = _open(overrides, model=model, device=device, seed=seed, all_proteins=all_proteins, cluster=cluster)
    _run_pipeline(kg, sources, allow_shrink)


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
    from phoskg import output

    summary = _open(overrides, cluster=cluster).retrain(sources, fetch, allow_shrink)
    if as_json:
        print(output.as_json(summary))
    elif summary["exit_code"] and not summary["run"]:
        print(f"Error: {summary['reason']}", file=sys.stderr)
    else:
        output.print_retraining(summary)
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

    times, kg = Cron.parse(cron, timezone), _open(overrides)
    if dry_run:
        print(times.describe(5))
        return
    if not fetch or not sources:  # What every run would fail on is said now.
        source_files(kg.sources_folder(sources))
    given = {"sources": sources, "cluster": cluster, "set": f"home={kg.settings.home}"}
    arguments = [f"--{name}={value}" for name, value in given.items() if value] + ["--fetch"] * fetch
    run_schedule(kg.settings.home, times, [*arguments, *(f"--set={pair}" for pair in overrides or [])])


@app.command()
def load(
    sources: Sources,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only report; needs no database.")] = False,
    allow_shrink: AllowShrink = False,
    as_json: Json = False,
) -> None:
    """Load source files into the graph."""
    from phoskg import output

    report = _open().load(sources, dry_run, allow_shrink)
    if as_json:
        print(output.as_json(report))
    else:
        output.print_load(report)


@app.command()
def export(
    out: Annotated[Path, typer.Option(metavar="FILE")], device: Device = None, overrides: Overrides = None
) -> None:
    """Save the graph as a PyG HeteroData."""
    data = _open(overrides, device=device).export(out)
    print(f"{out}: {data.num_nodes:,} nodes and {data.num_edges:,} edges" + (", synthetic" if data.synthetic else ""))


@app.command()
def train(
    model: Model = None,
    device: Device = None,
    seed: Seed = None,
    all_proteins: AllProteins = None,
    cluster: Cluster = None,
    overrides: Overrides = None,
) -> None:
    """Train both models into a new run, which is not yet live."""
    from phoskg import output

    kg = _open(overrides, model=model, device=device, seed=seed, all_proteins=all_proteins, cluster=cluster)
    output.print_run(kg.train().record)


@app.command()
def evaluate(
    protocols: Annotated[
        list[str] | None, typer.Argument(metavar="[PROTOCOL]...", help="Default: papers genes.")
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="ranker, dual-view or rgcn; repeatable.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For evaluation.json and evaluation.html.")] = Path(
        "evaluation"
    ),
    benchmarks: Annotated[Path | None, typer.Option(metavar="DIR", help="Holds the published benchmark sets.")] = None,
    earlier: Annotated[
        Path | None, typer.Option(metavar="DIR", help="An earlier release's sources, for `time`.")
    ] = None,
    folds: Annotated[int, typer.Option(min=1, max=10, help="Run only the first few folds.")] = 10,
    device: Device = None,
    seed: Seed = None,
    cluster: Cluster = None,
    overrides: Overrides = None,
) -> None:
    """Judge the models beside trivial baselines, and write a report."""
    from phoskg import output

    kg = _open(overrides, device=device, seed=seed, cluster=cluster)
    output.print_evaluation(kg.evaluate(protocols or ("papers", "genes"), model or (), out, benchmarks, earlier, folds))
    print(f"The report is {out / 'evaluation.html'}")


@app.command()
def score_pairs(
    train: Annotated[Path, typer.Option(metavar="FILE", help="site, disease, and optionally label and pmids.")],
    pairs: Annotated[Path, typer.Option(metavar="FILE", help="site and disease.")],
    out: Out,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="Any model or baseline.")] = None,
    device: Device = None,
    seed: Seed = None,
    overrides: Overrides = None,
) -> None:
    """Train on your pairs alone, with the graph as context, and score other pairs."""
    from phoskg import output

    output.check_writable(out, train, pairs)
    output.save_csv(_open(overrides, device=device, seed=seed).score_pairs(train, pairs, model), out)


@app.command()
def runs(as_json: Json = False) -> None:
    """List the runs, and show which is live."""
    from phoskg import output

    kg = _open()
    if as_json:
        print(output.as_json(kg.runs()))
    else:
        output.print_runs(kg.runs(), kg.history())


@app.command()
def publish(run_id: Annotated[str, typer.Argument(metavar="RUN")]) -> None:
    """Make a run the live one."""
    _publish(_open(), run_id)


@app.command()
def rollback() -> None:
    """Go back to the run that the live one replaced."""
    print(f"Run {_open().rollback()} is live.")


@app.command()
def query(
    text: Annotated[str | None, typer.Argument(metavar="[NAME|CYPHER]")] = None,
    param: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE")] = None,
    format: Format = Format.table,
) -> None:
    """Run a named query or read-only Cypher; with neither, list the named ones."""
    from cypher.library import named_queries
    from phoskg import output
    from phoskg.settings import parse_pairs

    library = named_queries()
    if text is None:
        columns = ["name", "parameters", "about"]
        rows = [{column: getattr(each, column) for column in columns} for each in library.values()]
    else:
        _import_driver_alone()
        given = parse_pairs(param or [])
        columns, rows = _open().query_rows(text, given if text in library else {k: _typed(v) for k, v in given.items()})
    if format is Format.table:
        output.print_table(columns, rows)
    else:
        print(
            output.as_json(rows) + "\n" if format is Format.json else output.as_csv(columns, map(dict.values, rows)),
            end="",
        )


def _import_driver_alone() -> None:
    """The driver imports NumPy, pandas and Arrow if it can. That is a third of a query's time, for nothing."""
    hidden = dict.fromkeys({"numpy", "pandas", "pyarrow"} - sys.modules.keys())
    sys.modules.update(hidden)  # type: ignore[arg-type]
    import neo4j  # noqa: F401

    for name in hidden:
        del sys.modules[name]


def _typed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _read_sites(kg: "phoskg.PhosKG", table: Path, columns: list[str] | None, **options: Any) -> "phoskg.SiteList":
    from cypher.progress import say
    from phoskg.settings import parse_pairs

    sites = kg.read_sites(table, parse_pairs(columns or []), **options)
    say("\n".join([sites.how_read, *(f"{count:>9,} {status}" for status, count in sites.summary.items())]))
    return sites


@app.command()
def annotate(
    table: Annotated[Path, typer.Argument(metavar="FILE")],
    out: Out,
    fold_change: FoldChange = None,
    column: Columns = None,
    sheet: Sheet = None,
    organism: Organism = "",
    orthologs: Orthologs = False,
    fasta: Fasta = None,
) -> None:
    """Add what is known and predicted to each row of your table of sites."""
    from phoskg import output

    output.check_writable(out, table)
    kg = _open()
    sites = _read_sites(kg, table, column, sheet=sheet, organism=organism, orthologs=orthologs, fasta=fasta)
    output.save_csv(kg.annotate(sites, fold_change), out)
    resolved = sum(bool(outcome.sites) for outcome in sites.outcomes)
    print(f"{out}: {len(sites.outcomes):,} rows, {resolved:,} of them with a site.")


@app.command()
def enrich(
    table: Annotated[Path | None, typer.Argument(metavar="[FILE]")] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="CONDITION", help="Chooses rows: 'p < 0.05'; repeatable.")
    ] = None,
    background: Annotated[
        Path | None, typer.Option(metavar="FILE", help="All measured sites, if FILE has only hits.")
    ] = None,
    fold_change: FoldChange = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="For terms.csv and kinase_activity.csv.")] = None,
    gmt: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the graph's site sets.")] = None,
    column: Columns = None,
    sheet: Sheet = None,
    organism: Organism = "",
    orthologs: Orthologs = False,
    fasta: Fasta = None,
) -> None:
    """Find the diseases and kinases over-represented among your chosen sites."""
    from phoskg import output
    from phoskg.enrichment import as_gmt

    kg, shared = _open(), {"organism": organism, "orthologs": orthologs, "fasta": fasta}
    if gmt:
        output.check_writable(gmt, *filter(None, [table, background]))
        gmt.write_text(as_gmt(kg.site_sets()), encoding="utf-8")
    if table:
        sites = _read_sites(kg, table, column, sheet=sheet, **shared)
        measured = _read_sites(kg, background, column, **shared) if background else None
        output.report_enrichment(kg.enrich(sites, where or (), measured, fold_change), out)
    elif not gmt:
        raise PhosKGError("Give a FILE of sites, or --gmt FILE to save the site sets.")


@app.command()
def scan(
    inputs: Annotated[list[str], typer.Argument(metavar="FASTA|ACCESSION...")],
    out: Out,
    structures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="PDB or mmCIF files, matched by sequence.")
    ] = None,
    run_id: Annotated[str | None, typer.Option("--run", metavar="RUN", help="Default: the live one.")] = None,
    device: Device = None,
    cluster: Cluster = None,
) -> None:
    """Score every S, T and Y of your proteins; needs no database, and resumes if interrupted."""
    _open(device=device, cluster=cluster).scan_to_file(inputs, out, structures, run_id)


@app.command()
def dashboard(
    port: Port = None, host: Annotated[str, typer.Option(help="Any other address needs a password.")] = "127.0.0.1"
) -> None:
    """Open the dashboard."""
    from phoskg.serve import serve

    serve(_open(), port, host)


@db.command()
def start() -> None:
    """Start the embedded server, which then runs until `db stop`."""
    kg = _open()
    if not kg.settings.neo4j_uri:
        kg.server.start()
    status()


@db.command()
def stop() -> None:
    """Stop the embedded server."""
    print("Stopped." if _open().server.stop() else "The embedded server is not running.")


@db.command()
def status() -> None:
    """Say whether the database runs, how to connect to it and what it holds."""
    from phoskg import output

    kg = _open()
    if uri := kg.settings.neo4j_uri:
        state = kg.status()
        print(f"Your server runs at {uri}.")
    elif kg.server.process():
        state = kg.status()
        print(f"Running at {kg.server.login().uri}. The user is neo4j; the password is in {kg.server.password_file}")
    else:
        print("Stopped. Any command that needs it starts it, as does `phoskg db start`.")
        return
    output.print_status(state)


@db.command()
def backup(out: Annotated[Path, typer.Argument(metavar="FILE")], overwrite: Overwrite = False) -> None:
    """Save the graph, your own additions and the runs in one ZIP file."""
    _open().backup(out, overwrite)
    print(f"Saved {out}: {out.stat().st_size / 1e6:,.1f} MB.")


@db.command()
def restore(path: Annotated[Path, typer.Argument(metavar="FILE")], overwrite: Overwrite = False) -> None:
    """Bring a backup into this home."""
    _open().restore(path, overwrite)
    status()


def main() -> None:
    try:
        app(prog_name="phoskg")
    except (PhosKGError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)

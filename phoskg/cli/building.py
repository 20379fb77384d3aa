"""Commands that build: from sources to a live run, and its evaluation."""

from pathlib import Path
from typing import Annotated

import typer

import phoskg
from phoskg.cli.options import (
    AllowShrink,
    AllProteins,
    Cluster,
    Device,
    Json,
    Model,
    Out,
    Overrides,
    Port,
    Seed,
    Sources,
    app,
    import_driver_alone,
    open_home,
)


def _run_pipeline(kg: "phoskg.PhosKG", sources: Path, allow_shrink: bool = False) -> None:
    from phoskg import reports

    reports.print_load(kg.load(sources, allow_shrink=allow_shrink))
    trained = kg.train()
    reports.print_run(trained.record)
    _publish(kg, trained.id)


def _publish(kg: "phoskg.PhosKG", run_id: str) -> None:
    edges = " and ".join(f"{count:,} {name}" for name, count in kg.publish(run_id).items())
    print(f"Run {run_id} is live, with {edges} edges.")


@app.command()
def demo(
    dashboard: Annotated[bool, typer.Option(help="Open the dashboard at the end.")] = True, port: Port = None
) -> None:
    """Try it all on invented data. The demo has a home of its own."""
    from phoskg.demo import prepare_demo
    from phoskg.serve import serve

    kg, sources = prepare_demo(open_home().settings.home)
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
    """Download PTMD, CTD, UniProt and AlphaFold models."""
    open_home().fetch(folder, structures)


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
    kg = open_home(overrides, model=model, device=device, seed=seed, all_proteins=all_proteins, cluster=cluster)
    _run_pipeline(kg, sources, allow_shrink)


@app.command()
def load(
    sources: Sources,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only report; needs no database.")] = False,
    allow_shrink: AllowShrink = False,
    as_json: Json = False,
) -> None:
    """Load source files into the graph."""
    from phoskg import output, reports

    report = open_home().load(sources, dry_run, allow_shrink)
    if as_json:
        print(output.as_json(report))
    else:
        reports.print_load(report)


@app.command()
def export(
    out: Annotated[Path, typer.Option(metavar="FILE")], device: Device = None, overrides: Overrides = None
) -> None:
    """Save the graph as a PyG HeteroData."""
    data = open_home(overrides, device=device).export(out)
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
    from phoskg import reports

    kg = open_home(overrides, model=model, device=device, seed=seed, all_proteins=all_proteins, cluster=cluster)
    reports.print_run(kg.train().record)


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
    """Judge the models beside trivial baselines, in a report."""
    from phoskg import reports

    kg = open_home(overrides, device=device, seed=seed, cluster=cluster)
    reports.print_evaluation(
        kg.evaluate(protocols or ("papers", "genes"), model or (), out, benchmarks, earlier, folds)
    )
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
    """Train on your pairs alone, in the graph, and score others."""
    from phoskg import output

    output.check_writable(out, train, pairs)
    output.save_csv(open_home(overrides, device=device, seed=seed).score_pairs(train, pairs, model), out)


@app.command()
def runs(as_json: Json = False) -> None:
    """List the runs, and show which is live."""
    from phoskg import output, reports

    import_driver_alone()
    kg = open_home()
    if as_json:
        print(output.as_json(kg.runs()))
    else:
        reports.print_runs(kg.runs(), kg.history())


@app.command()
def publish(run_id: Annotated[str, typer.Argument(metavar="RUN")]) -> None:
    """Make a run the live one."""
    _publish(open_home(), run_id)


@app.command()
def rollback() -> None:
    """Go back to the run that the live one replaced."""
    print(f"Run {open_home().rollback()} is live.")

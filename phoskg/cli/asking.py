"""Commands that answer: queries, and a user's own sites and proteins."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import phoskg
from cypher.errors import PhosKGError
from phoskg.cli.options import (
    Cluster,
    Columns,
    Device,
    Fasta,
    FoldChange,
    Organism,
    Orthologs,
    Out,
    Port,
    Sheet,
    app,
    import_driver_alone,
    open_home,
)


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


@app.command()
def query(
    text: Annotated[str | None, typer.Argument(metavar="[NAME|CYPHER]")] = None,
    param: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE")] = None,
    format: Format = Format.table,
) -> None:
    """Run a named query or read-only Cypher. With neither, list the named ones."""
    from cypher.library import named_queries
    from phoskg import output
    from phoskg.settings import parse_pairs

    library = named_queries()
    if text is None:
        columns = ["name", "parameters", "about"]
        rows = [{column: getattr(each, column) for column in columns} for each in library.values()]
    else:
        import_driver_alone()
        given = parse_pairs(param or [])
        columns, rows = open_home().query_rows(
            text, given if text in library else {k: _typed(v) for k, v in given.items()}
        )
    if format is Format.table:
        output.print_table(columns, rows)
    else:
        print(
            output.as_json(rows) + "\n" if format is Format.json else output.as_csv(columns, map(dict.values, rows)),
            end="",
        )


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
    """Add what is known and predicted to your table of sites."""
    from phoskg import output

    output.check_writable(out, table)
    kg = open_home()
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
    """Find diseases and kinases enriched in your chosen sites."""
    from phoskg import output, reports
    from phoskg.enrichment import as_gmt

    kg, shared = open_home(), {"organism": organism, "orthologs": orthologs, "fasta": fasta}
    if gmt:
        output.check_writable(gmt, *filter(None, [table, background]))
        gmt.write_text(as_gmt(kg.site_sets()), encoding="utf-8")
    if table:
        sites = _read_sites(kg, table, column, sheet=sheet, **shared)
        measured = _read_sites(kg, background, column, **shared) if background else None
        reports.report_enrichment(kg.enrich(sites, where or (), measured, fold_change), out)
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
    """Score every S, T and Y of your proteins. It needs no database, and resumes if interrupted."""
    open_home(device=device, cluster=cluster).scan_to_file(inputs, out, structures, run_id)


@app.command()
def dashboard(
    port: Port = None, host: Annotated[str, typer.Option(help="Any other address needs a password.")] = "127.0.0.1"
) -> None:
    """Open the dashboard."""
    from phoskg.serve import serve

    serve(open_home(), port, host)

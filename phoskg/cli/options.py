"""The application, and the options that its commands share."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import phoskg

app = typer.Typer(
    help="Which phosphosites matter in which disease.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 120},
)
db = typer.Typer(help="Start, stop, inspect, back up or restore the database.", no_args_is_help=True)
app.add_typer(db, name="db")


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


def open_home(overrides: list[str] | None = None, **options: Any) -> "phoskg.PhosKG":
    from phoskg.settings import nested, parse_pairs

    given = {name: value for name, value in options.items() if value is not None}
    return phoskg.PhosKG(**nested(parse_pairs(overrides or []) | given))


def import_driver_alone() -> None:
    """The driver imports NumPy, pandas and Arrow if it can. That is half of a quick command's time."""
    hidden = dict.fromkeys({"numpy", "pandas", "pyarrow"} - sys.modules.keys())
    sys.modules.update(hidden)  # type: ignore[arg-type]
    import neo4j  # noqa: F401

    for name in hidden:
        del sys.modules[name]

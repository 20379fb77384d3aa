"""Write the pages that follow from declarations. Run `python -m docs.generate` after changing either."""

from pathlib import Path

from pydantic import BaseModel

from cypher import schema
from phoskg.settings import Settings


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def described(item):
    return [item.about, "<br>".join(f"`{name}`: {about}" for name, about in item.properties.items())]


def schema_page():
    def nodes(items):
        return table(["Label", "What it is", "Properties"], [[f"`{each.label}`", *described(each)] for each in items])

    def edges(items):
        rows = [[f"`({each.source})-[:{each.type}]->({each.target})`", *described(each)] for each in items]
        return table(["Edge", "What it is", "Properties"], rows)

    return f"""# Schema

<!-- Generated from cypher/schema.py by docs/generate.py. -->

The database format is {schema.FORMAT_VERSION}. Every node has an `id`, unique within its label, and a `name`.
Whatever a load wrote carries `{schema.DIGEST}`; [your own additions](sources.md#your-own-additions) do not.

## Nodes

{nodes(schema.NODES)}
## Context edges

{edges(schema.CONTEXT_EDGES)}
## Curated associations, orthologues and the MeSH hierarchy

{edges([schema.ASSOCIATION, schema.ORTHOLOG, schema.HIERARCHY])}
## Predictions

{edges(schema.PREDICTED_EDGES)}
{nodes(schema.OTHER_NODES)}"""


def setting_rows(model, prefix=""):
    for name, field in model.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from setting_rows(type(field.default), f"{name}.")
        else:
            variable = field.validation_alias or f"PHOSKG_{prefix.replace('.', '__')}{name}".upper()
            default = "your user folder for it" if field.default_factory else f"`{field.default}`"
            yield [f"`{prefix}{name}`", f"`{variable}`", "" if field.default is None else default, field.description]


def settings_page():
    return f"""# Settings

<!-- Generated from phoskg/settings.py and ml/settings.py by docs/generate.py. -->

Give a setting as an environment variable, as `--set dual_view.hidden=512` to `run`, `train` or `export`, or as
`PhosKG(dual_view={{"hidden": 512}})`. The last two win over the first.

{table(["Setting", "Variable", "Default", "Meaning"], setting_rows(Settings))}"""


PAGES = {Path(__file__).with_name("schema.md"): schema_page, Path(__file__).with_name("settings.md"): settings_page}

if __name__ == "__main__":
    for path, page in PAGES.items():
        path.write_text(page(), encoding="utf-8")

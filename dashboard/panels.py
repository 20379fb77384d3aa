"""Blocks of HTML whose links stay inside the app, and the tables made of them."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

import pandas as pd
import streamlit as st
from markupsafe import Markup

from phoskg.output import cell_text, table_as_csv

ROWS_SHOWN = 300
Cells = dict[str, Callable[[Any], Any]]


@cache
def _static(name: str) -> str:
    return (Path(__file__).with_name("static") / name).read_text(encoding="utf-8")


def component(name: str, key: str, data: Any, **options: Any) -> Any:
    mount = st.components.v2.component(
        name, html='<div class="root"></div>', css=_static("panel.css"), js=_static(f"{name}.js")
    )
    return mount(key=key, data=data, **options)


def panel(html: Markup, key: str) -> None:
    if target := component("panel", f"panel {key}", str(html), on_go_change=lambda: None).go:
        page, _, parameters = target.partition("?")
        if page in st.session_state.pages:
            st.switch_page(st.session_state.pages[page], query_params=parse_qs(parameters))


def title(text: str, *below: Any) -> None:
    panel(Markup("<h1>{}</h1><p>{}</p>").format(text, Markup(" · ").join(filter(None, below))), "title")


def table(
    name: str,
    rows: pd.DataFrame,
    cells: Cells | None = None,
    kind: str = "plain",
    about: str = "",
    empty: str = "None in the loaded sources.",
) -> None:
    """A heading, `rows` as `cells` show them, and a download. `kind` is curated, predicted or plain."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        mark = {"curated": " :green-badge[curated]", "predicted": " :orange-badge[predicted]"}.get(kind, "")
        st.subheader(name + mark, anchor=False)
        if len(rows):
            file = f"{name.lower().replace(' ', '-')}.csv"
            st.download_button(
                f"{len(rows):,} as CSV",
                lambda: table_as_csv(rows),
                file,
                "text/csv",
                f"save {name}",
                on_click="ignore",
                icon=":material/download:",
                type="tertiary",
            )
    shown = rows.head(ROWS_SHOWN).astype(object).where(pd.notna, None)
    if cells:
        titles, body = list(cells), [[show(row) for show in cells.values()] for row in shown.itertuples()]
    else:
        titles, body = list(rows), shown.to_numpy().tolist()
    head = Markup().join(Markup("<th>{}</th>").format(each) for each in titles)
    lines = Markup().join(Markup("<tr>{}</tr>").format(Markup().join(map(_cell, row))) for row in body)
    if len(rows) > ROWS_SHOWN:
        about += f" The first {ROWS_SHOWN} rows are shown; the download has all."
    frame = Markup(
        '<div class="frame {}"><table aria-label="{}"><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>'
    )
    nothing = Markup('<p role="note" aria-label="{}">{}</p>').format(name, empty)
    content = frame.format(kind, name, head, lines) if len(rows) else nothing
    panel(Markup('<p class="faint">{}</p>{}').format(about, content), name)


def _cell(value: Any) -> Markup:
    text = value if isinstance(value, str) else cell_text(value, exact=False)
    return Markup("<td>{}</td>" if len(re.sub("<[^>]*>", "", text)) > 28 else '<td class="short">{}</td>').format(text)

"""One box for anything, with examples and what is loaded."""

from datetime import UTC, datetime

import pandas as pd
import streamlit as st
from markupsafe import Markup

from dashboard import session
from dashboard.markup import badge, joined, link
from dashboard.panels import panel, table, title


def show() -> None:
    title("PhosKG", "Which phosphosites matter in which disease, and why")
    text = st.text_input(
        "Search",
        key="q",
        bind="query-params",
        max_chars=200,
        icon=":material/search:",
        label_visibility="collapsed",
        placeholder="A disease, gene, protein, kinase or site",
    )
    if text.strip():
        cells = {
            "Name": lambda row: link(row.kind, row.id, row.name),
            "Kind": lambda row: badge(row.kind),
            "Id": lambda row: row.id,
        }
        table(
            "Matches",
            session.ask("search", text),
            cells,
            empty="Nothing fits. Try fewer words, a gene symbol, or a site like AKT1 S473.",
        )
    else:
        _examples()
        _contents()


def _examples() -> None:
    links = []
    for disease in session.query("curated-counts")[:3:2].itertuples():
        site = session.query("curated-sites", disease=disease.disease).iloc[0]
        protein = session.ask("node", "site", site.site)
        links += [link("disease", disease.disease, disease.name), link("site", site.site, site["name"])]
        links.append(link("protein", protein["protein"], protein.get("gene") or protein["protein"]))
    panel(Markup("<p>Try {}</p>").format(joined(dict.fromkeys(links), " · ")) if links else Markup(), "examples")


def _contents() -> None:
    state = session.status()
    counts, run = state["report"]["nodes"] | state["report"]["edges"], state["run"]
    shown = {
        "Sites": "Psite",
        "Proteins": "Protein",
        "Kinases": "Kinase",
        "Diseases": "Disease",
        "Curated pairs": "ASSOCIATED_WITH",
    }
    for column, (label, name) in zip(st.columns(len(shown)), shown.items()):
        column.metric(label, f"{counts[name]:,}", border=True)
    files = pd.DataFrame([file for file in state["report"]["files"] if file["kind"] != "structure"])
    about = f"Loaded {_age(state['loaded_at'])}." + (
        f" The live run was trained {_age(run['created'])}." if run else ""
    )
    cells = {
        "Source": lambda row: row.kind,
        "File": lambda row: row.path,
        "Release": lambda row: row.release or "not stated",
        "Rows used": lambda row: f"{row.loaded:,} of {row.rows:,}",
    }
    table("Sources", files[["kind", "path", "release", "loaded", "rows"]], cells, about=about)
    session.has_run()


def _age(stamp: str) -> str:
    days = (datetime.now(UTC) - datetime.fromisoformat(stamp)).days
    return f"on {stamp[:10]}" + (f", {days} day{'s' * (days > 1)} ago" if days > 0 else ", within the last day")

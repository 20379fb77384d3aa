"""A disease: its predicted and curated sites, the kinases behind them, and its relatives."""

from collections.abc import Callable

import streamlit as st

from dashboard import session
from dashboard.markup import link, percent, species, times
from dashboard.panels import table, title
from dashboard.views.shared import PREDICTION_NOTE, curated_cells, named_links, predicted_cells


def show() -> None:
    disease = session.node("disease")
    id = disease["id"]
    title(disease["name"], id, link("explore", id, "Explore its neighbours", kind="disease"))
    if session.has_run():
        _predicted(id)
    _curated(id)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        cells = {
            "Kinase": lambda row: link("kinase", row.kinase, row.name) + species(row.organism),
            "Here / in all": lambda row: f"{row.disease_sites} / {row.all_sites}",
            "Sites": lambda row: named_links("site", row.site_ids, row.sites, 3),
        }
        table("Kinases of its sites", session.query("disease-kinases", disease=id), cells, "curated")
    with right:
        cells = {
            "Disease": lambda row: link("disease", row.disease, row.name),
            "Shared sites": lambda row: row.shared_sites,
            "MeSH": lambda row: row.mesh_similarity and f"{row.mesh_similarity:.2f}",
        }
        table("Related diseases", session.query("related-diseases", disease=id), cells)


def _at_least(name: str, limits: list[float], words: Callable[[float], str]) -> float:
    def label(limit: float) -> str:
        return words(limit) if limit else "any"

    return st.selectbox(
        f"{name.title()} at least", [0, *limits], format_func=label, key=name, bind="query-params", width=160
    )


def _predicted(id: str) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        score = _at_least("score", [0.0001, 0.001, 0.01, 0.1], percent)
        lift = _at_least("specificity", [1, 2, 5, 20], times)
        everything = st.toggle("With restatements of narrower terms", key="all", bind="query-params")
        varied = st.toggle("One site for each protein", key="varied", bind="query-params")
    rows = session.query("top-sites-all" if everything else "top-sites", disease=id)
    cells = predicted_cells("Site", lambda row: link("site", row.site, row.name), lambda row: (row.site, id))
    rows = rows[(rows.score >= score) & (rows.specificity >= lift)]
    rows = rows[~rows.site.str.extract("([^-_]+)")[0].duplicated()] if varied else rows
    table(
        "Predicted sites",
        rows,
        cells,
        "predicted",
        PREDICTION_NOTE,
        "None of the published predictions passes these filters.",
    )


def _curated(id: str) -> None:
    rows = session.query("curated-sites", disease=id)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        wanted = st.selectbox(
            "Direction",
            ["any", "up", "down", "both", "site mutated", "unknown"],
            key="direction",
            bind="query-params",
            width=160,
        )
        if st.toggle("Human evidence only", key="human", bind="query-params"):
            rows = rows[
                rows.from_ortholog.isna() & rows.site.isin(session.query("curated-sites-human", disease=id).site)
            ]
    rows = rows if wanted == "any" else rows[rows.direction == wanted]
    table("Curated sites", rows, curated_cells("Site", lambda row: link("site", row.site, row.name)), "curated")

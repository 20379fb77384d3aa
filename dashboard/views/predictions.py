"""Predicted and curated sites for a disease, and diseases for a site."""

from typing import Any

import pandas as pd
import streamlit as st

from phoskg import PhosKG, PhosKGError
from phoskg.output import metric_notes, metric_rows

_COLUMNS: dict[str, Any] = {
    "rank": st.column_config.NumberColumn("Rank", width=50),
    "name": "Name",
    "site": "Site id",
    "disease": "Disease id",
    "score": st.column_config.NumberColumn("Score", format="%.3f"),
    "direction": "Direction",
    "from_ortholog": "Seen in orthologue",
    "sources": "Sources",
    "pmids": "PubMed ids",
    "source_names": "Source's wording",
}


def show(kg: PhosKG) -> None:
    status = kg.status()
    if status["synthetic"]:
        st.warning("Synthetic data: every name and number here is invented.")
    if status["complete"] is False:
        st.warning("A load is under way or was interrupted, so the graph is incomplete. `phoskg load` completes it.")
    if not status["report"]:
        st.info("The graph is empty. Fill it with `phoskg run --sources DIR`, or try `phoskg demo`.")
        return
    run, counts = status["run"], status["report"]["nodes"] | status["report"]["edges"]
    st.caption(
        f"{counts['Psite']:,} sites, {counts['Disease']:,} diseases and {counts['ASSOCIATED_WITH']:,} curated "
        f"associations, loaded {status['loaded_at'][:10]}." + (f" Live run: {run['id']}." if run else "")
    )
    by_disease, by_site, quality = st.tabs(["Sites for a disease", "Diseases for a site", "How good is it?"])
    diseases = kg.query("curated-counts").set_index("disease")
    with by_disease:
        disease = st.selectbox("Disease", diseases.index, format_func=lambda id: diseases.name[id])
        if disease:
            _answers(kg, bool(run), "sites", disease=disease)
    with by_site:
        if site := st.text_input("Site", placeholder="AKT1 S473 or P31749_S473", max_chars=100):
            _answers(kg, bool(run), "diseases", site=site)
    with quality:
        if run:
            st.table(pd.DataFrame(metric_rows(run["metrics"])).set_index("model").style.format(precision=3))
            for note in metric_notes(run["metrics"]):
                st.caption(note)
        else:
            st.info("No run is live yet.")


def _answers(kg: PhosKG, live: bool, what: str, **parameters: str) -> None:
    try:
        curated = kg.query(f"curated-{what}", **parameters)
    except PhosKGError as error:
        st.text(str(error))  # It repeats what was typed, which must stay text.
        return
    left, right = st.columns([2, 3])
    with left:
        st.subheader(f":orange[Predicted] {what}")
        st.caption("A model's guesses, to be tested. They favour well-studied sites and diseases.")
        if live:
            _table(
                kg.query(f"top-{what}", **parameters),
                "Predictions cover human sites, and diseases with a curated site.",
            )
        else:
            st.info("No run is live yet. `phoskg train` makes one, and `phoskg publish RUN` puts it live.")
    with right:
        st.subheader(f":green[Curated] {what}")
        st.caption("Reported in the loaded sources.")
        _table(curated, "None in the loaded sources.")


def _table(rows: pd.DataFrame, if_empty: str) -> None:
    if rows.empty:
        st.info(if_empty)
    else:
        order = [name for name in _COLUMNS if name in rows]
        st.dataframe(rows, hide_index=True, column_order=order, column_config=_COLUMNS, placeholder="")

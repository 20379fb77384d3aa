"""How good the live run is, and how it differs from the last."""

import pandas as pd
import streamlit as st

from dashboard import session
from dashboard.markup import badge, link, percent
from dashboard.panels import table, title
from phoskg.reports import first_diseases_note, metric_notes, metric_rows, retraining_notes, run_rows


def show() -> None:
    title("Models", "Predictions favour well-studied sites and diseases, since those are what the literature reports")
    runs = session.kg().runs()
    for note in retraining_notes(runs, session.kg().history()):
        st.text(note)
    if session.has_run() and (live := next((run for run in runs if run["live"]), None)):
        rows = pd.DataFrame(metric_rows(live["metrics"]))
        about = " MRR and Hits@10 rank a site's diseases; Sites@50 is the share of sites found in a disease's top 50."
        table("Held out, beside the baseline", rows, about=" ".join(metric_notes(live["metrics"])) + about)
        left, right = st.columns(2, gap="medium")
        with left:
            _calibration(live)
        with right:
            _map(live)
        _changes(live["id"])
    table("Runs", pd.DataFrame(run_rows(runs[::-1])), empty="This home has none.")


def _calibration(run: dict) -> None:
    bins = pd.DataFrame(run["metrics"][run["settings"]["model"]]["reliability"]).rename(columns={"from": "lowest"})
    cells = {
        "Score from": lambda row: percent(row.lowest),
        "Pairs": lambda row: f"{row.pairs:,}",
        "Expected": lambda row: f"{row.expected:.0f}",
        "Reported": lambda row: row.reported,
    }
    table("Calibration", bins, cells, about="How many held-out reports the scores expected, and how many there were.")
    if sites := run["metrics"].get("graphphos"):
        st.caption(
            f"Site scores average {sites['mean_score']:.3f} on held-out proteins, where {sites['known_rate']:.3f} of "
            "the residues are known sites."
        )
    st.text(first_diseases_note(run))


def _map(run: dict) -> None:
    st.subheader("Disease map", anchor=False)
    st.caption("Diseases lie close if the model predicts the same sites for them (t-SNE).")
    points = pd.DataFrame(run["overview"]["map"])
    encoding: dict = {axis: {"field": axis, "type": "quantitative", "axis": None} for axis in "xy"}
    encoding |= {
        "color": {"field": "branch", "title": "MeSH branch", "scale": {"scheme": "tableau10"}},
        "tooltip": {"field": "name"},
    }
    st.vega_lite_chart(
        points, {"mark": {"type": "circle", "size": 55}, "encoding": encoding, "height": 330}, width="stretch"
    )


def _changes(id: str) -> None:
    if previous := session.status()["run"].get("previous"):
        changes = session.ask("compare_runs", previous, id)
        counts = changes.change.value_counts()
        about = ", ".join(f"{counts.get(kind, 0):,} {kind}" for kind in ("confirmed", "gained", "lost"))
        cells = {
            "Change": lambda row: badge(row.change, "curated" if row.change == "confirmed" else "predicted"),
            "Site": lambda row: link("site", row.site, row.site_name),
            "Disease": lambda row: link("disease", row.disease, row.disease_name),
            "Score": lambda row: percent(row.score),
        }
        table(
            "Since the last run",
            changes,
            cells,
            about=f"Against run {previous}: {about}. Confirmed ones are now curated.",
            empty="No prediction changed.",
        )

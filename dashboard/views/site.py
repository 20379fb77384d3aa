"""A site: what is known of it, what is predicted, and why."""

from itertools import pairwise
from typing import Any

import pandas as pd
import streamlit as st
from markupsafe import Markup

from dashboard import session
from dashboard.drawing import Dot, drawing
from dashboard.markup import address, badge, faint, link, papers, percent, seen_on, species, times
from dashboard.panels import panel, table, title
from dashboard.views.shared import PREDICTION_NOTE, curated_cells, predicted_cells


def show() -> None:
    site = session.node("site")
    id, known = site["id"], "sources" in site
    others = [alias for alias in site.get("aliases", []) if alias != id]
    title(
        site["name"],
        id,
        link("protein", site["protein"].partition("-")[0], f"Protein {site.get('gene') or site['protein']}"),
        others and f"also numbered {', '.join(others)}",
        f"from {', '.join(site['sources'])}" if known else badge("not in the loaded sources"),
        not site["verified"] and badge("no sequence was loaded to check it"),
        known and link("explore", id, "Explore its neighbours", kind="site"),
    )
    window, middle = site["window"], len(site["window"]) // 2
    flank = window[middle - 15 : middle].strip("_"), window[middle], window[middle + 1 : middle + 16].strip("_")
    panel(Markup('<span class="sequence">{}<b>{}</b>{}</span>').format(*flank), "flank")
    if session.has_run():
        if disease := st.query_params.get("why"):
            _why(site, session.ask("node", "disease", disease))
        _predicted(id)
    if known:
        _curated(id)


def _predicted(id: str) -> None:
    everything = st.toggle("With generic terms and restatements", key="all", bind="query-params")
    with st.spinner("Scoring this site ..."):
        rows = session.query("top-diseases-all" if everything else "top-diseases", site=id)
    alone = (
        " With nothing known of this site, these rest on its gene or sequence alone."
        * (rows.rests_on != "site").any().item()
    )
    cells = predicted_cells(
        "Disease", lambda row: link("disease", row.disease, row.name), lambda row: (id, row.disease)
    )
    table(
        "Predicted diseases", rows, cells, "predicted", PREDICTION_NOTE + alone, "The live run has none for this site."
    )


def _curated(id: str) -> None:
    cells = curated_cells("Disease", lambda row: link("disease", row.disease, row.name))
    table("Curated diseases", session.query("curated-diseases", site=id), cells, "curated")
    left, right = st.columns([2, 3], gap="medium")
    with left:
        cells = {
            "Kinase": lambda row: (
                link("kinase", row.kinase, row.name) + species(row.organism) + seen_on(row.from_ortholog)
            ),
            "Shown": lambda row: "in vivo" if row.in_vivo else faint("in vitro only"),
        }
        table("Kinases", session.query("site-kinases", site=id), cells, "curated")
    with right:
        cells = {
            "Term": lambda row: row.name + seen_on(row.from_ortholog),
            "Kind": lambda row: faint(row.kind),
            "PubMed": lambda row: papers(row.pmids),
        }
        table("Functions and processes", session.query("site-functions", site=id), cells, "curated")


def _why(site: dict[str, Any], disease: dict[str, Any]) -> None:
    with st.container(border=True), st.spinner("Tracing the evidence ..."):
        paths = session.ask("explain", site["id"], disease["id"])
        about = (
            f"{site['name']} in {disease['name']}: score {percent(paths.score[0])}, specificity "
            f"{times(paths.specificity[0])}. Strength is the factor by which a path raises the odds."
        )
        if "sources" in site and disease["id"] in set(session.query("curated-diseases", site=site["id"]).disease):
            about = f"This pair is already curated, so it is no prediction. {about}"
        cells = {
            "Path": lambda row: row.reason,
            "Strength": lambda row: times(row.strength),
            "PubMed": lambda row: papers(row.pmids),
        }
        table(
            "Why", paths[["reason", "strength", "pmids", "score", "specificity", "run_id"]], cells, "predicted", about
        )
        if len(paths := paths.dropna(subset="via_id")):
            panel(_evidence_graph(site, disease, paths), "evidence graph")


def _evidence_graph(site: dict[str, Any], disease: dict[str, Any], paths: pd.DataFrame) -> Markup:
    middle = (len(paths) - 1) * 0.75
    start = Dot("site", site["name"], 0, middle, label_left=True)
    end = Dot("disease", disease["name"], 4, middle, address("disease", id=disease["id"]))
    dots, lines = [start, end], []
    for row, path in enumerate(paths.itertuples()):
        steps = []
        if path.hub_name:
            kind = "other" if path.link in ("function", "process") else "kinase" if "kinase" in path.link else "protein"
            steps.append(
                Dot(kind, path.hub_name, 0.6, row * 1.5, "" if kind == "other" else address("search", q=path.hub_name))
            )
        if path.anchor_id not in ("", site["id"]):
            steps.append(Dot("site", path.anchor_name, 1.65, row * 1.5, address("site", id=path.anchor_id)))
        if path.via_id != disease["id"]:
            steps.append(Dot("disease", path.via_name, 2.7, row * 1.5, address("disease", id=path.via_id)))
        dots += steps
        chain = [start, *steps, end]
        lines += [(a, b, "curated" if b.kind == "disease" and a.kind != "disease" else "") for a, b in pairwise(chain)]
    return drawing(dots, lines, 200, "Evidence graph", left=190)

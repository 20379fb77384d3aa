"""A visitor's own site list. It lives in their session alone, never in a shared cache."""

import re
from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st
from markupsafe import Markup

from dashboard import session
from dashboard.markup import faint, joined, link
from dashboard.panels import Cells, panel, table, title
from phoskg import SiteList


def show() -> None:
    title(
        "My data",
        "Your sites, with what is known and predicted of them",
        Markup('<a href="protein?" data-inside>Score a sequence instead</a>'),
    )
    left, right = st.columns(2, gap="medium")
    upload = left.file_uploader(
        "A table from MaxQuant, FragPipe, DIA-NN, Spectronaut, Proteome Discoverer, Excel or the like"
    )
    pasted = right.text_area(
        "Or paste sites, one to a line, and press Ctrl+Enter", placeholder="AKT1 S473\np53-Ser15", max_chars=2_000_000
    )
    with (
        st.expander("If the table is not read as you meant"),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        columns = {
            role: text for role in ("site", "protein", "gene") if (text := st.text_input(f"{role.title()} column"))
        }
        sheet, organism = st.text_input("Worksheet"), st.text_input("Organism", placeholder="as the table shows")
        orthologs = st.toggle("Use human orthologues")
    if not (data := upload.getvalue() if upload else pasted.strip().encode()):
        st.caption("Nothing that you bring here is stored, or shown to another visitor.")
        return
    kg, options = session.kg(), (columns, sheet or None, organism, orthologs)
    version = upload.file_id if upload else data, options, session.status()["loaded_at"], session.status()["run"]
    sites: SiteList = _own("sites", version, lambda: kg.read_sites(data, *options))
    fates = pd.DataFrame(sites.summary.items(), columns=["status", "rows"])
    resolved = sum(bool(outcome.sites) for outcome in sites.outcomes)
    table(
        "What resolved",
        fates,
        about=f"{resolved:,} of {len(sites.outcomes):,} rows have a site. Read from {sites.how_read}.",
    )

    titles = list(filter(None, sites.table.titles))
    change = st.selectbox(
        "Fold-change column, to compare directions and infer kinase activity", titles, None, width=500
    )
    findings = _own("findings", (version, change), lambda: kg.annotate(sites, change))
    cells: Cells = {
        "Line": lambda row: sites.table.rows[row.Index][0],
        "Site": _site_links,
        "Status": lambda row: row.phoskg_status,
    }
    for name in "diseases", "agreement", "kinases", "predictions", "reason":
        if f"phoskg_{name}" in findings:
            cells[{"diseases": "Curated diseases", "predictions": "Predicted diseases"}.get(name, name.title())] = (
                _text(f"phoskg_{name}")
            )
    if st.toggle("Only rows with a curated disease or a kinase"):
        findings = findings[(findings.phoskg_diseases != "") | (findings.phoskg_kinases != "")]
    table("Findings", findings, cells, about="The download has your own columns too.")

    condition = st.text_input("Which rows are your hits?", placeholder="p < 0.05 & |log2FC| > 1", width=500)
    if condition or change:
        where = [part for part in condition.split("&") if part.strip()]
        _enrichment(_own("enrichment", (version, change, where), lambda: kg.enrich(sites, where, None, change)))


def _own(name: str, version: Any, compute: Callable[[], Any]) -> Any:
    if st.session_state.get(f"my {name}", [None])[0] != version:
        with st.spinner(f"Working out the {name} ..."):
            st.session_state[f"my {name}"] = version, compute()
    return st.session_state[f"my {name}"][1]


def _text(column: str) -> Callable[[Any], Markup]:
    def cell(row: Any) -> Markup:
        found = [part for part in re.split(r" \| |;", getattr(row, column)) if part]
        kind = "predicted" if column in ("phoskg_predictions", "phoskg_reason") else "curated"
        lines = [Markup('<div class="line {}">{}</div>').format(kind, part) for part in found[:3]]
        return joined([*lines, faint(f"and {len(found) - 3} more") if len(found) > 3 else ""], "")

    return cell


def _site_links(row: Any) -> Markup:
    return joined(
        link("site", id, name) for id, name in zip(row.phoskg_site.split(";"), row.phoskg_name.split(";")) if id
    )


def _enrichment(found: Any) -> None:
    panel(Markup("<p><b>Coverage.</b> {}</p>").format(found.coverage), "coverage")
    for evidence, rows in found.terms.groupby("evidence"):
        cells: Cells = {
            "Term": lambda row: link(row.evidence.split()[-1], row.id, row.term),
            "Genes hit / measured": lambda row: f"{row.genes_chosen} / {row.genes_measured}",
            "Expected": lambda row: f"{row.expected:.1f}",
            "p": lambda row: f"{row.p:.2g}",
            "FDR": lambda row: f"{row.fdr:.2g}",
            "Sites": lambda row: ", ".join(row.sites[:6]) + "…" * (len(row.sites) > 6),
        }
        table(
            f"Enriched {evidence}s",
            rows,
            cells,
            "predicted" if "predicted" in evidence else "curated",
            f"{(rows.fdr <= 0.05).sum()} have an FDR of 0.05 or less.",
        )
    if found.activity is not None:
        cells = {"Kinase": lambda row: link("kinase", row.id, row.term), "Substrate genes": lambda row: row.genes}
        cells |= {
            "z": lambda row: f"{row.z:+.2f}",
            "p": lambda row: f"{row.p:.2g}",
            "FDR": lambda row: f"{row.fdr:.2g}",
        }
        table(
            "Kinase activity",
            found.activity,
            cells,
            "curated",
            "A positive z means that its substrates went up.",
            "No kinase has three measured substrate genes.",
        )

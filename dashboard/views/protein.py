"""A protein: its sites along the sequence and on the structure, and scores on demand."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dashboard import session
from dashboard.markup import badge, faint, link, outside
from dashboard.panels import component, table, title
from dashboard.views.shared import named_links

COLOURS = {"curated disease site": "#d1493f", "known site": "#2f9e6b", "candidate (predicted)": "#e08a1e"}
CANDIDATES, LABELLED = 5, 30
SCORE_NOTE = (
    "A site score is the chance that such a residue is a site in the loaded sources, which miss many published ones."
)


def show() -> None:
    if "id" not in st.query_params:
        _pasted()
        return
    protein = session.node("protein")
    id, sequence = protein["id"], protein.get("sequence", "")
    title(
        f"{protein.get('gene') or id}: {protein['name']}",
        outside(f"https://www.uniprot.org/uniprotkb/{id}", id),
        protein.get("organism"),
        sequence and f"{len(sequence):,} residues",
        link("explore", id, "Explore its neighbours", kind="protein"),
    )
    sites, scores = session.query("protein-sites", protein=id), _scores(protein)
    sites["score"] = sites.canonical_position.map(scores.set_index("position").score)
    candidates = scores[~scores.position.isin(sites.canonical_position)].nlargest(CANDIDATES, "score")
    candidates = candidates.assign(name=candidates.residue + candidates.position.astype(str))
    known = sites.dropna(subset="canonical_position").rename(columns={"canonical_position": "position"})
    kinds = np.where(known.diseases.map(len) > 0, *list(COLOURS)[:2])
    marks = pd.concat([known.assign(kind=kinds), candidates.assign(kind=list(COLOURS)[2])])
    if sequence and "-" not in id:
        _lollipops(marks, len(sequence))
    cells = {
        "Site": lambda row: link("site", row.site, row.name),
        "Site score": lambda row: "" if row.score is None else badge(f"{row.score:.2f}", "predicted"),
        "Kinases": lambda row: named_links("kinase", row.kinase_ids, row.kinases, 4),
        "Curated diseases": lambda row: named_links("disease", row.disease_ids, row.diseases, 3),
    }
    trained = " The model learnt from this protein, which flatters its known sites." * bool(
        scores.get("seen_in_training", pd.Series()).any()
    )
    table("Known sites", sites, cells, "curated", SCORE_NOTE + trained if len(scores) else "")
    if len(candidates):
        cells = {
            "Residue": lambda row: link("site", f"{id}_{row.name}", row.name),
            "Site score": lambda row: badge(f"{row.score:.2f}", "predicted"),
            "Rests on": lambda row: faint("sequence and structure" if row.structure_used else "sequence alone"),
        }
        table(
            "Candidate sites", candidates, cells, "predicted", "The best residues that are not in the loaded sources."
        )
    if protein.get("structure"):
        _structure(protein["structure"], marks)


def _scores(protein: dict[str, Any]) -> pd.DataFrame:
    scores = pd.DataFrame(
        {"position": pd.Series(dtype=int), "residue": pd.Series(dtype=str), "score": pd.Series(dtype=float)}
    )
    if not session.has_run() or not protein.get("sequence") or "-" in protein["id"]:
        return scores
    if len(published := session.query("site-scores", protein=protein["id"])):
        return published
    if st.toggle("Score its residues now", key="scan", bind="query-params"):
        with st.spinner("Scoring ..."):
            return session.ask("scan", [protein["id"]])
    return scores


def _lollipops(marks: pd.DataFrame, length: int) -> None:
    scored = bool(marks.score.notna().any())
    diseases = marks.get("diseases", pd.Series(index=marks.index)).map(
        lambda names: ", ".join(names[:5]) if isinstance(names, list) else ""
    )
    values = marks[["position", "name", "kind", "score"]].assign(
        height=marks.score.fillna(0) if scored else 1, diseases=diseases.to_numpy()
    )
    legend = {"domain": list(COLOURS), "range": list(COLOURS.values())}
    encoding = {
        "x": {
            "field": "position",
            "type": "quantitative",
            "scale": {"domain": [0, length], "nice": False},
            "title": "Position on the canonical sequence",
        },
        "y": {
            "field": "height",
            "type": "quantitative",
            "title": "Site score",
            **({} if scored else {"axis": None, "scale": {"domain": [0, 1.2]}}),
        },
        "tooltip": [{"field": "name"}, {"field": "kind"}, {"field": "score", "format": ".2f"}, {"field": "diseases"}],
    }
    shapes = {"domain": list(COLOURS), "range": ["diamond", "circle", "triangle-up"]}
    heads = {
        "color": {"field": "kind", "scale": legend, "legend": {"orient": "top", "title": None, "labelLimit": 300}},
        "shape": {"field": "kind", "scale": shapes},
    }
    layers = [
        {"mark": {"type": "rule", "color": "#8888"}, "encoding": {"y2": {"datum": 0}}},
        {"mark": {"type": "point", "filled": True, "size": 110, "opacity": 0.95}, "encoding": heads},
    ]
    st.vega_lite_chart(
        values, {"encoding": encoding, "layer": layers, "height": 300 if scored else 190}, width="stretch"
    )


def _structure(packed: bytes, marks: pd.DataFrame) -> None:
    st.subheader("Structure", anchor=False)
    st.caption(
        "Sites are coloured as above. Thin parts are uncertain (pLDDT under 70). Drag to turn; Ctrl+scroll to zoom."
    )
    atoms = np.frombuffer(packed, "<f4").reshape(-1, 4).astype(float).round(1)
    labelled = marks.kind != "known site" if len(marks) > LABELLED else marks.kind.notna()
    shown = [
        {
            "position": int(position),
            "label": name.split()[-1 if " (" not in name else 1] if label else "",
            "colour": COLOURS[kind],
        }
        for position, name, kind, label in zip(marks.position, marks.name, marks.kind, labelled)
    ]
    component(
        "structure",
        "structure",
        {"atoms": [None if np.isnan(atom).any() else atom.tolist() for atom in atoms], "marks": shown},
    )


def _pasted() -> None:
    title("Score a sequence", "Every S, T and Y of a protein of your own")
    with st.form("sequence"):
        text = st.text_area("One protein, as FASTA or bare letters", max_chars=40_000, height=160)
        st.form_submit_button("Score")
    if text.strip() and session.has_run():
        with st.spinner("Scoring ..."):
            scores = session.kg().scan([text.encode()])
        first = scores[scores.protein == next(iter(scores.protein), "")]
        if len(first):
            _lollipops(
                first.assign(name=first.residue + first.position.astype(str), kind=list(COLOURS)[2]),
                int(first.position.max()) + 1,
            )
        table(
            "Site scores",
            scores.sort_values("score", ascending=False),
            None,
            "predicted",
            SCORE_NOTE,
            "It has no S, T or Y.",
        )

"""Read-only Cypher, with the named queries to start from."""

import json

import streamlit as st

from cypher import schema
from cypher.library import named_queries
from dashboard import session
from dashboard.panels import table, title
from phoskg import PhosKGError

_LOOK = """bgcolor=transparent rankdir=LR ranksep=0.1
node [shape=box style="rounded,filled" fillcolor="#1f6f8b" color="#1f6f8b" fontcolor=white fontname=sans fontsize=13]
edge [color="#8a8f98" fontcolor="#8a8f98" fontname=sans fontsize=10]"""


def show() -> None:
    title("Cypher", "Queries can only read the graph")
    library = named_queries()
    left, right = st.columns([3, 2], gap="medium")
    with right:
        st.graphviz_chart(_schema(), width="stretch")
    with left:
        name = st.selectbox(
            "Start from", library, list(library).index("curated-counts"), key="query", bind="query-params"
        )
        named, shared = library[name], st.query_params.get("of") == name
        with st.form(f"form {name}", border=False):
            text = st.text_area(
                "Query", st.query_params.get("text", named.text) if shared else named.text, 220, 10_000, f"text {name}"
            )
            typed = {
                each: st.text_input(f"${each}", st.query_params.get(each, "") if shared else "", key=f"{each} {name}")
                for each in named.parameters
            }
            if st.form_submit_button("Run", type="primary"):
                st.query_params.update({"of": name, "text": text, **typed})
            elif not shared:
                return
    kg = session.kg()
    if missing := [each for each, value in typed.items() if f"${each}" in text and not value.strip()]:
        raise PhosKGError(f"Give ${missing[0]} a name or an id.")
    ids = {
        each: kg.node("disease" if each == "other" else each, value)["id"]
        for each, value in typed.items()
        if f"${each}" in text
    }
    rows = kg.query(text, **ids)
    about = f"The limit of {len(rows):,} rows was reached." * (len(rows) == kg.settings.query_rows)
    table("Results", rows, about=about + (f" Parameters: {json.dumps(ids)}." if ids else ""), empty="No rows.")


def _schema() -> str:
    styles = {edge.type: 'color="#e08a1e" style=dashed' for edge in schema.PREDICTED_EDGES} | {
        schema.ASSOCIATION.type: 'color="#2f9e6b" penwidth=2'
    }
    edges = (
        f'{edge.source} -> {target} [label=" {edge.type}" {styles.get(edge.type, "")}]'
        for edge in (*schema.LOADED_EDGES, *schema.PREDICTED_EDGES)
        for target in edge.target.split("|")
    )
    return f"digraph {{ {_LOOK} {' '.join(edges)} }}"

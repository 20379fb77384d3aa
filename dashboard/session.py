"""What every page needs: the API, the graph's state, and answers that are kept only while that state holds."""

from typing import Any

import pandas as pd
import streamlit as st

from phoskg import PhosKG, PhosKGError

NO_RUN = (
    "No run is live yet, so there are no predictions. `phoskg train` makes one, and `phoskg publish RUN` puts it live."
)


@st.cache_resource(show_spinner=False)
def kg() -> PhosKG:
    return PhosKG()


def begin() -> bool:
    """Read the state anew, say what is amiss, and return whether there is a graph to show."""
    with st.spinner("Starting the database ..."):
        st.session_state.status = state = kg().status()
    if state["synthetic"]:
        st.warning("Synthetic data: every name and number here is invented.")
    if state["complete"] is False:
        st.warning("A load is under way or was interrupted, so the graph is incomplete. `phoskg load` completes it.")
    if not state["report"]:
        st.info("The graph is empty. Fill it with `phoskg run --sources DIR`, or try `phoskg demo`.")
    return bool(state["report"])


def status() -> dict[str, Any]:
    return st.session_state.status


def has_run() -> bool:
    """Says so on the page if there is none."""
    if not status()["run"]:
        st.info(NO_RUN)
    return bool(status()["run"])


def ask(method: str, /, *arguments: Any, **options: Any) -> Any:
    """Call the API. Only for answers from the graph, which all visitors share: never for a visitor's own data."""
    state = status()
    if not state["complete"]:
        return getattr(kg(), method)(*arguments, **options)
    return _kept((state["loaded_at"], state["run"] and state["run"]["id"]), method, arguments, options)


def query(name: str, **parameters: str) -> pd.DataFrame:
    return ask("query", name, **parameters)


def node(kind: str) -> dict[str, Any]:
    """The node that the page's address names."""
    if not (text := st.query_params.get("id")):
        raise PhosKGError(f"This address names no {kind}. Find one under Search.")
    return ask("node", kind, text)


@st.cache_data(max_entries=2000, ttl="10m", show_spinner=False)
def _kept(version: tuple, method: str, arguments: tuple, options: dict) -> Any:
    return getattr(kg(), method)(*arguments, **options)

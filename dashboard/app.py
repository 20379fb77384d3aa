"""The dashboard's entry script, which Streamlit starts by path."""

import streamlit as st

from dashboard import access, session
from dashboard.views import console, disease, explore, kinase, models, my_data, protein, search, site
from phoskg import PhosKGError

st.set_page_config(page_title="PhosKG", page_icon="🧬", layout="wide")
st.html("<style>[data-testid=stMainBlockContainer] {padding: 4.5rem 3rem 3rem; max-width: 90rem}</style>")
in_menu = {"Search": search, "Explore": explore, "My data": my_data, "Models": models, "Cypher": console}
by_link = {"Disease": disease, "Site": site, "Protein": protein, "Kinase": kinase}
pages = {
    path: st.Page(
        view.show,
        title=title,
        url_path=path,
        default=view is search,
        visibility="visible" if title in in_menu else "hidden",
    )
    for title, view in (in_menu | by_link).items()
    for path in [title.lower().replace(" ", "-")]
}
st.session_state.pages = pages
page = st.navigation(list(pages.values()), position="top")
try:
    access.require_password(session.kg())
    if session.begin():
        page.run()
except PhosKGError as error:
    st.error("PhosKG cannot answer that.")
    st.text(str(error))  # It may repeat what was typed, which must stay text.

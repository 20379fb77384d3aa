"""The dashboard's entry script, which Streamlit starts by path."""

import streamlit as st

from dashboard.views import predictions
from phoskg import PhosKG, PhosKGError

st.set_page_config(page_title="PhosKG", page_icon="🧬", layout="wide")
st.title("PhosKG")
try:
    predictions.show(PhosKG())
except PhosKGError as error:
    st.error("PhosKG cannot answer just now.")
    st.text(str(error))

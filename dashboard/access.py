"""The password, which a dashboard that listens beyond loopback must have."""

import hmac
import threading
import time

import streamlit as st

from phoskg import PhosKG

SECONDS_PER_GUESS = 1
_one_guess_at_a_time = threading.Lock()


def require_password(kg: PhosKG) -> None:
    password = kg.settings.dashboard_password
    if not password or st.session_state.get("admitted"):
        return
    if typed := st.text_input("Password", type="password", width=400):
        with _one_guess_at_a_time:
            if hmac.compare_digest(typed.encode(), password.get_secret_value().encode()):
                st.session_state.admitted = True
                st.rerun()
            time.sleep(SECONDS_PER_GUESS)
        st.error("That is not the password.")
    st.stop()

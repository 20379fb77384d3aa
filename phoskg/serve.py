"""Start the Streamlit dashboard for a home."""

import os
import signal
import subprocess
import sys
from importlib.resources import files

from cypher.errors import PhosKGError
from phoskg.api import PhosKG

LOOPBACK = "127.0.0.1"
MAX_UPLOAD_MB = 200


def serve(kg: PhosKG, port: int | None, host: str = LOOPBACK) -> None:
    """Runs until interrupted."""
    if host not in (LOOPBACK, "localhost", "::1") and not kg.settings.dashboard_password:
        raise PhosKGError(
            f"Listening on {host} needs a password of 12 characters or more. Set PHOSKG_DASHBOARD_PASSWORD."
        )
    options = {
        "server.address": host,
        "server.maxUploadSize": MAX_UPLOAD_MB,
        "client.showErrorDetails": "type",
        "server.showEmailPrompt": "false",
        "server.fileWatcherType": "none",
        "browser.gatherUsageStats": "false",
        "runner.postScriptGC": "false",  # A full collection after each page delays the next.
        "client.toolbarMode": "viewer",
        "theme.light.primaryColor": "#1f6f8b",
        "theme.dark.primaryColor": "#2f93b6",
        **({"server.port": port} if port else {}),
    }
    command = [sys.executable, "-m", "streamlit", "run", str(files("dashboard") / "app.py")]
    environment = os.environ | {"PHOSKG_HOME": str(kg.settings.home), "NEO4J_URI": kg.settings.neo4j_uri or ""}
    kg.status()  # Starts the database here, where its progress and errors are seen.
    with subprocess.Popen(
        [*command, *(f"--{name}={value}" for name, value in options.items())], env=environment
    ) as page:
        signal.signal(signal.SIGTERM, lambda *_: page.terminate())
        if page.wait() > 0:
            raise PhosKGError(
                "The dashboard could not run; the cause is above. If the port is taken, pass another --port."
            )

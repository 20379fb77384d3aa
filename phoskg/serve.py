"""Start the Streamlit dashboard for a home."""

import os
import signal
import subprocess
import sys
from importlib.resources import files

from cypher.errors import PhosKGError
from phoskg.api import PhosKG


def serve(kg: PhosKG, port: int | None) -> None:
    """Runs until interrupted."""
    options = {
        "server.address": "127.0.0.1",
        "server.showEmailPrompt": "false",
        "server.fileWatcherType": "none",
        "browser.gatherUsageStats": "false",
        "client.toolbarMode": "viewer",
        "theme.primaryColor": "#1f6f8b",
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

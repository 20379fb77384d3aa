"""The demo's own home and its generated sources."""

from pathlib import Path

from kg_loader.synthetic import generate_sources
from phoskg.api import PhosKG


def prepare_demo(home: Path) -> tuple[PhosKG, Path]:
    """Always on the embedded server, so that invented data never reaches a user's own."""
    kg = PhosKG(home=home / "demo", NEO4J_URI=None)
    sources = kg.settings.home / "sources"
    generate_sources(sources)
    return kg, sources

"""Which phosphosites matter in which disease. `PhosKG` is the whole API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cypher.errors import PhosKGError

if TYPE_CHECKING:
    from phoskg.api import PhosKG
    from phoskg.enrichment import Enrichment
    from phoskg.findings import SiteList

__all__ = ["Enrichment", "PhosKG", "PhosKGError", "SiteList"]
_MODULES = {"PhosKG": "api", "SiteList": "findings", "Enrichment": "enrichment"}


def __getattr__(name: str) -> Any:
    # Deferred, so that `phoskg --help` does not wait for the database driver.
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(f"phoskg.{_MODULES[name]}"), name)

"""Which phosphosites matter in which disease. `PhosKG` is the whole API."""

from typing import TYPE_CHECKING, Any

from cypher.errors import PhosKGError

if TYPE_CHECKING:
    from phoskg.api import PhosKG

__all__ = ["PhosKG", "PhosKGError"]


def __getattr__(name: str) -> Any:
    # Deferred, so that `phoskg --help` does not wait for the database driver.
    if name != "PhosKG":
        raise AttributeError(name)
    from phoskg.api import PhosKG

    return PhosKG

"""Fetch the pinned Neo4j jars. They are GPL, so PhosKG never bundles them."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock

from cypher.errors import PhosKGError
from cypher.progress import track

# Lines of `sha256  Maven path`: the runtime classpath of org.neo4j:neo4j. docs/development.md says how to renew it.
PINS = Path(__file__).with_name("jars.sha256")


def fetch_jars(cache: Path, mirror: str | None, pins: Path = PINS) -> Path:
    """Return a folder that holds exactly the pinned jars, downloading any that is missing or damaged."""
    import pooch
    from jgo.constants import MAVEN_CENTRAL_URL

    listing = pins.read_text()
    folder = cache / "neo4j" / hashlib.sha256(listing.encode()).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    repository = (mirror or MAVEN_CENTRAL_URL).rstrip("/")
    urls = {Path(path).name: f"{repository}/{path}" for path in listing.split()[1::2]}
    registry = dict(zip(urls, listing.split()[::2]))
    pooch.get_logger().setLevel("WARNING")
    jars = pooch.create(folder, base_url="", registry=registry, urls=urls, retry_if_failed=2)
    try:
        with FileLock(folder / ".lock"), ThreadPoolExecutor(4) as pool:
            list(track(pool.map(jars.fetch, registry), "Neo4j jars", len(registry)))
    except (OSError, ValueError) as error:
        raise PhosKGError(
            f"Could not fetch Neo4j: {error}\nSet PHOSKG_MAVEN_URL to a Maven mirror, or NEO4J_URI to your own server."
        ) from error
    return folder

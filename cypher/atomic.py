"""Files that are whole or absent, whenever the process dies."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden file to write, which becomes `path` if all goes well."""
    pending = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield pending
        pending.replace(path)
    finally:
        pending.unlink(missing_ok=True)


def write_whole(path: Path, text: str) -> None:
    with replacing(path) as pending:
        pending.write_text(text, encoding="utf-8")

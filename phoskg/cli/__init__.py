"""The command line: arguments in, API calls, results out."""

import gc  # noqa: I001
import sys

from cypher.errors import PhosKGError
from phoskg.cli import building, asking, operating  # noqa: F401  Each adds its commands, in this order.
from phoskg.cli.options import app


def main() -> None:
    gc.set_threshold(50_000)  # Tables of millions of rows hold no cycles; looking for some took a fifth of the time.
    try:
        app(prog_name="phoskg")
    except (PhosKGError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)

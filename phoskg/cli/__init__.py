"""The command line: arguments in, API calls, results out."""

import sys  # noqa: I001

from cypher.errors import PhosKGError
from phoskg.cli import building, asking, operating  # noqa: F401  Each adds its commands, in this order.
from phoskg.cli.options import app


def main() -> None:
    try:
        app(prog_name="phoskg")
    except (PhosKGError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)

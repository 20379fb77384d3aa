"""Let a user's Cypher run only if the server's own plan for it does nothing but read the graph.

READ mode stops writes, but not LOAD CSV, administration or procedures, and every Community user is an administrator.
"""

import re
from collections.abc import Iterator
from typing import Any

from cypher.connection import Database, Row
from cypher.errors import PhosKGError

ALLOWED_PROCEDURES = {
    *("db.labels", "db.relationshipTypes", "db.propertyKeys", "db.index.fulltext.queryNodes"),
    *("db.schema.visualization", "db.schema.nodeTypeProperties", "db.schema.relTypeProperties"),
}
_REFUSED_OPERATORS = ("LoadCSV", "Show", "Terminate", "Administration", "TransactionApply", "TransactionForeach")
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"|`[^`]*`')


def require_read_only(db: Database, query: str, parameters: Row) -> None:
    summary = db.explain(query, parameters)
    if summary.query_type != "r" or not summary.plan or summary.database == "system":
        raise PhosKGError("Queries have read access only. To write or to administer, use another Neo4j client.")
    plugins = [row["name"] for row in db.read("SHOW USER DEFINED FUNCTIONS YIELD name")]
    for step in _steps(summary.plan):
        operator, details = step["operatorType"].partition("@")[0], step["args"].get("Details", "")
        # A subquery inside an expression has no steps of its own: the plan prints it among the details.
        code = _QUOTED.sub(
            lambda quoted: quoted[0].strip("`") if re.fullmatch(r"`[\w.]+`", quoted[0]) else '""', details
        )
        called = re.findall(r"(?:\bCALL |ResolvedCall\()([\w.]+)", "CALL " * (operator == "ProcedureCall") + code)
        refused = [name for name in called if name not in ALLOWED_PROCEDURES]
        refused += [name for name in plugins if f"{name.lower()}(" in code.lower()]
        refused += [operator] * operator.startswith(_REFUSED_OPERATORS) + ["LoadCSV"] * ("LOAD CSV" in code)
        if refused:
            raise PhosKGError(f"Queries have read access to the graph only, and this one uses {refused[0]}.")


def _steps(step: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield step
    for child in step.get("children", []):
        yield from _steps(child)

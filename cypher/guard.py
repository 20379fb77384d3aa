"""Let a user's Cypher run only if the server's own plan for it does nothing but read the graph.

READ mode stops writes, but not LOAD CSV, administration or procedures, and every Community user is an administrator.
"""

import re
from collections.abc import Iterator
from typing import Any

from cypher.connection import Database, Row
from cypher.errors import PhosKGError

ALLOWED_PROCEDURES = {
    *("dbms.components", "db.labels", "db.relationshipTypes", "db.propertyKeys", "db.index.fulltext.queryNodes"),
    *("db.schema.visualization", "db.schema.nodeTypeProperties", "db.schema.relTypeProperties"),
}
_REFUSED_OPERATORS = ("LoadCSV", "Show", "Terminate", "Administration", "TransactionApply", "TransactionForeach")
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"|`[^`]*`')


def require_read_only(db: Database, query: str, parameters: Row) -> None:
    summary = db.explain(query, parameters)
    plugins = [row["name"] for row in db.read("SHOW USER DEFINED FUNCTIONS YIELD name")]
    called, refused = [], []
    for operator, code in _steps(summary.plan) if summary.plan else ():
        # A subquery inside an expression has no steps of its own: the plan prints it among the details.
        called += re.findall(r"(?:\bCALL |ResolvedCall\()([\w.]+)", "CALL " * (operator == "ProcedureCall") + code)
        refused += [name for name in plugins if f"{name.lower()}(" in code.lower()]
        refused += [operator] * operator.startswith(_REFUSED_OPERATORS) + ["LoadCSV"] * ("LOAD CSV" in code)
    if refused := refused + [name for name in called if name not in ALLOWED_PROCEDURES]:
        raise PhosKGError(f"Queries have read access to the graph only, and this one uses {refused[0]}.")
    # The server files any `dbms` procedure with schema changes, which themselves can call none.
    if not summary.plan or summary.query_type not in (("r", "s") if called else ("r",)):
        raise PhosKGError("Queries have read access only. To write or to administer, use another Neo4j client.")


def _steps(step: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each operator, and its details without the text that the user quoted."""
    details = step["args"].get("Details", "")
    code = _QUOTED.sub(lambda quoted: quoted[0][1:-1] if re.fullmatch(r"`[\w.]+`", quoted[0]) else '""', details)
    yield step["operatorType"].partition("@")[0], code
    for child in step.get("children", []):
        yield from _steps(child)

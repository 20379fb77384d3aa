"""Bring a database of an earlier format up to date."""

from cypher import schema
from cypher.connection import Database

# By the format that each makes. All can be repeated, in case one is killed.
_STEPS = {
    2: f"""MATCH ()-[p:PREDICTED_SITE]->(c:CandidateSite) WHERE p.run_id IS NOT NULL SET c.{schema.DIGEST} = 0""",
}


def migrate(db: Database) -> None:
    if (found := db.state().get("format", schema.FORMAT_VERSION)) < schema.FORMAT_VERSION:
        for version in range(found + 1, schema.FORMAT_VERSION + 1):
            db.write(_STEPS[version])
        db.set_state()

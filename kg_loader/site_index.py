"""The resolver over a loaded graph: from a mention to its node, or to the node that it would be."""

from cypher import bulk
from cypher.connection import Database
from cypher.schema import loaded
from kg_loader.proteome import Protein, Proteome
from kg_loader.site_nodes import site_row
from kg_loader.sites import Site, SiteResolver


class SiteIndex(SiteResolver):
    def __init__(self, db: Database) -> None:
        super().__init__(Proteome())
        columns = ["sequence", "name", "gene", "organism", "synonyms"]
        self.proteins = {
            row[0]: Protein(*row) for row in bulk.read_nodes(db, "Protein", columns)[["id", *columns]].fillna("").values
        }
        for protein in self.proteins.values():
            if protein.sequence:
                self.proteome.add(protein)
        [found] = db.read(
            f"""MATCH (n:Psite) WHERE {loaded("n")} RETURN collect(n.id) AS ids,
            collect(CASE WHEN size(n.aliases) > 1 THEN [n.id, n.canonical_id, n.aliases] END) AS renumbered"""
        )
        pairs = db.read(
            f"MATCH (a)-[r:ORTHOLOG_OF]->(b) WHERE {loaded('r')} WITH a, collect(b) AS twins WHERE size(twins) = 1 "
            "RETURN a.id AS id, coalesce(twins[0].canonical_id, twins[0].id) AS twin"
        )
        self.human_twins = {row["id"]: row["twin"] for row in pairs}
        self.ids = {id: id for id in found["ids"]}
        for id, canonical, aliases in found["renumbered"]:
            self.ids[canonical or id] = id
            for alias in aliases:
                self.remember(Site.of(alias), Site.of(canonical or id))

    def row(self, site: Site) -> dict:
        """The properties that `site` has, or would have, as a node."""
        shown = Site.of(self.ids.get(site.id, site.id))
        return site_row(shown, self.proteins.get(shown.protein) or Protein(shown.protein))

    def _learn(self, written: Site, placed: Site) -> None:
        """A user's rows teach it nothing, so that one row, or one visitor, never changes another's answer."""

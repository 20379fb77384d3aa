// A disease's curated sites. Evidence from another species is listed under the human site too, marked as such.
MATCH (:Disease {id: $disease})<-[a:ASSOCIATED_WITH]-(reported:Psite)-[:ORTHOLOG_OF*0..1]->(site:Psite)
WHERE a.phoskg_digest IS NOT NULL
RETURN site.id AS site, site.name AS name, a.direction AS direction,
  CASE WHEN reported <> site THEN reported.name END AS from_ortholog,
  a.source_names AS source_names, a.sources AS sources, a.pmids AS pmids
ORDER BY from_ortholog IS NOT NULL, size(pmids) DESC, name, from_ortholog

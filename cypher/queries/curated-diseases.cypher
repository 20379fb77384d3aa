// A site's curated diseases, with those of its orthologues marked as such.
MATCH (site:Psite {id: $site})<-[:ORTHOLOG_OF*0..1]-(reported:Psite)-[a:ASSOCIATED_WITH]->(disease:Disease)
WHERE a.phoskg_digest IS NOT NULL
RETURN disease.id AS disease, disease.name AS name, a.direction AS direction,
  CASE WHEN reported <> site THEN reported.name END AS from_ortholog,
  a.source_names AS source_names, a.sources AS sources, a.pmids AS pmids
ORDER BY from_ortholog IS NOT NULL, size(pmids) DESC, name, from_ortholog

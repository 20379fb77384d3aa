// The functions and processes reported for a site, with those of its orthologues marked as such.
MATCH (site:Psite {id: $site})<-[:ORTHOLOG_OF*0..1]-(reported:Psite)-[r:HAS_FUNCTION|REGULATES]->(term)
WHERE r.phoskg_digest IS NOT NULL
RETURN CASE type(r) WHEN 'REGULATES' THEN 'process' ELSE 'function' END AS kind, term.name AS name, r.effect AS effect,
  CASE WHEN reported <> site THEN reported.name END AS from_ortholog, r.pmids AS pmids
ORDER BY from_ortholog IS NOT NULL, kind, name, from_ortholog

// The kinases reported for a site, with those of its orthologues marked as such.
MATCH (site:Psite {id: $site})<-[:ORTHOLOG_OF*0..1]-(reported:Psite)<-[p:PHOSPHORYLATES]-(kinase:Kinase)
WHERE p.phoskg_digest IS NOT NULL
RETURN kinase.id AS kinase, kinase.name AS name, p.organism AS organism, p.in_vivo AS in_vivo, p.in_vitro AS in_vitro,
  CASE WHEN reported <> site THEN reported.name END AS from_ortholog
ORDER BY from_ortholog IS NOT NULL, in_vivo DESC, name, kinase, from_ortholog

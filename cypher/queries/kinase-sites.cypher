// A kinase's reported sites, with their curated diseases.
MATCH (:Kinase {id: $kinase})-[p:PHOSPHORYLATES]->(site:Psite)
WHERE p.phoskg_digest IS NOT NULL
WITH *, COLLECT { MATCH (site)-[a:ASSOCIATED_WITH]->(d:Disease) RETURN d ORDER BY size(a.pmids) DESC, d.name } AS linked
RETURN site.id AS site, site.name AS name, p.in_vivo AS in_vivo, p.in_vitro AS in_vitro,
  [d IN linked | d.name] AS diseases, [d IN linked | d.id] AS disease_ids
ORDER BY size(diseases) DESC, name

// A protein's known sites, its isoforms' included, with their kinases and curated diseases.
MATCH (site:Psite) WHERE (site.id STARTS WITH $protein + '_' OR site.id STARTS WITH $protein + '-')
  AND site.phoskg_digest IS NOT NULL
WITH *, COLLECT { MATCH (site)-[a:ASSOCIATED_WITH]->(d:Disease) RETURN d ORDER BY size(a.pmids) DESC, d.name } AS linked,
  COLLECT { MATCH (site)<-[p:PHOSPHORYLATES]-(k:Kinase) RETURN k ORDER BY p.in_vivo DESC, k.name } AS upstream
RETURN site.id AS site, site.name AS name, toInteger(substring(split(site.canonical_id, '_')[-1], 1)) AS canonical_position,
  [k IN upstream | k.name] AS kinases, [k IN upstream | k.id] AS kinase_ids,
  [d IN linked | d.name] AS diseases, [d IN linked | d.id] AS disease_ids
ORDER BY canonical_position, site

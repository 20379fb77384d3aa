// The kinases behind a disease: those reported for its curated sites, by their number of such sites.
MATCH (:Disease {id: $disease})<-[a:ASSOCIATED_WITH]-(site:Psite)<-[p:PHOSPHORYLATES]-(kinase:Kinase)
WHERE a.phoskg_digest IS NOT NULL AND p.phoskg_digest IS NOT NULL
WITH kinase, site, p ORDER BY site.name
WITH kinase, collect(site.name) AS sites, collect(site.id) AS site_ids,
  count(CASE WHEN p.in_vivo THEN 1 END) AS in_vivo
RETURN kinase.id AS kinase, kinase.name AS name, kinase.organism AS organism, size(sites) AS disease_sites, in_vivo,
  COUNT { (kinase)-[:PHOSPHORYLATES]->() } AS all_sites, sites, site_ids
ORDER BY disease_sites DESC, all_sites, kinase

// The curated sites of a disease and of all its MeSH descendants.
MATCH (:Disease {id: $disease})<-[:NARROWER_THAN*0..1]-(disease:Disease)<-[a:ASSOCIATED_WITH]-(site:Psite)
WHERE a.phoskg_digest IS NOT NULL
RETURN site.id AS site, site.name AS name, disease.id AS disease, disease.name AS disease_name, a.direction AS direction,
  a.pmids AS pmids
ORDER BY size(pmids) DESC, name, disease

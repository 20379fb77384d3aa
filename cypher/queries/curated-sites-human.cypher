// A disease's curated sites, on human evidence only.
MATCH (:Disease {id: $disease})<-[a:ASSOCIATED_WITH]-(site:Psite {organism: 'human'})
WHERE a.phoskg_digest IS NOT NULL
RETURN site.id AS site, site.name AS name, a.direction AS direction, a.sources AS sources, a.pmids AS pmids
ORDER BY size(pmids) DESC, name

// The diseases that have curated sites, the best studied first.
MATCH ()-[a:ASSOCIATED_WITH]->(disease:Disease)
WHERE a.phoskg_digest IS NOT NULL
RETURN disease.id AS disease, disease.name AS name, count(a) AS sites
ORDER BY sites DESC, name

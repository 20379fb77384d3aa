// The live run's predicted diseases for a site, best first. None is curated for it.
MATCH (run:Run {current: true})
MATCH (:Psite {id: $site})-[p:PREDICTED_ASSOCIATION]->(disease:Disease)
WHERE p.run_id = run.id AND p.rank_for_site IS NOT NULL
RETURN p.rank_for_site AS rank, disease.id AS disease, disease.name AS name, p.score AS score, run.id AS run_id
ORDER BY rank

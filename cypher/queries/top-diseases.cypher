// The live run's predicted diseases for a site, best first. Generic terms and restatements are left out.
MATCH (run:Run {current: true})
MATCH (:Psite {id: $site})-[p:PREDICTED_ASSOCIATION]->(disease:Disease)
WHERE p.run_id = run.id AND p.rank_for_site IS NOT NULL AND NOT p.generic AND NOT p.restates
RETURN p.rank_for_site AS rank, disease.id AS disease, disease.name AS name, p.score AS score, p.specificity AS specificity,
  head(p.reasons) AS reason, p.rests_on AS rests_on, run.id AS run_id
ORDER BY rank, score DESC

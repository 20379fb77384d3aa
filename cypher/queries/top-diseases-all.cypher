// The live run's predicted diseases for a site, best first. With generic terms and restatements.
MATCH (run:Run {current: true})
MATCH (:Psite {id: $site})-[p:PREDICTED_ASSOCIATION]->(disease:Disease)
WHERE p.run_id = run.id AND p.rank_for_site IS NOT NULL
RETURN p.rank_for_site AS rank, disease.id AS disease, disease.name AS name, p.score AS score, p.specificity AS specificity,
  head(p.reasons) AS reason, p.generic AS generic, p.restates AS restates, p.rests_on AS rests_on, run.id AS run_id
ORDER BY rank, score DESC

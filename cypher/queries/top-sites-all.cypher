// The live run's predicted sites for a disease, best first. With restatements.
MATCH (run:Run {current: true})
MATCH (:Disease {id: $disease})<-[p:PREDICTED_ASSOCIATION]-(site:Psite)
WHERE p.run_id = run.id AND p.rank_for_disease IS NOT NULL
RETURN p.rank_for_disease AS rank, site.id AS site, site.name AS name, p.score AS score, p.specificity AS specificity,
  head(p.reasons) AS reason, p.restates AS restates, run.id AS run_id
ORDER BY rank, score DESC

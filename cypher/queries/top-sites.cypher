// The live run's predicted sites for a disease, best first. Restatements are left out.
MATCH (run:Run {current: true})
MATCH (:Disease {id: $disease})<-[p:PREDICTED_ASSOCIATION]-(site:Psite)
WHERE p.run_id = run.id AND p.rank_for_disease IS NOT NULL AND NOT p.restates
RETURN p.rank_for_disease AS rank, site.id AS site, site.name AS name, p.score AS score, p.specificity AS specificity,
  head(p.reasons) AS reason, run.id AS run_id
ORDER BY rank, score DESC

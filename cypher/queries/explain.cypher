// Why the live run predicts a disease for a site: the strongest paths, each with the factor by which it raises the odds.
MATCH (run:Run {current: true})
MATCH (:Psite {id: $site})-[p:PREDICTED_ASSOCIATION]->(:Disease {id: $disease})
WHERE p.run_id = run.id
UNWIND range(0, size(p.reasons) - 1) AS i
RETURN p.reasons[i] AS reason, p.strengths[i] AS strength, [id IN split(p.reason_pmids[i], ';') WHERE id <> ''] AS pmids,
  p.score AS score, p.specificity AS specificity, p.rests_on AS rests_on, run.id AS run_id
ORDER BY i

// A protein's best-scoring residues that are not in the loaded sources.
MATCH (run:Run {current: true})
MATCH (:Protein {id: $protein})-[p:PREDICTED_SITE]->(site:CandidateSite)
WHERE p.run_id = run.id
RETURN site.id AS site, site.name AS name, p.score AS score, p.structure_used AS structure_used, run.id AS run_id
ORDER BY score DESC

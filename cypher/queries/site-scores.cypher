// The live run's scores on a protein's canonical sequence: known sites, and candidates not in the loaded sources.
MATCH (run:Run {current: true})
MATCH (:Protein {id: $protein})-[p:PREDICTED_SITE]->(site)
WHERE p.run_id = run.id
RETURN site.id AS site, p.position AS position, p.residue AS residue, p.score AS score, site:Psite AS known,
  p.structure_used AS structure_used, p.seen_in_training AS seen_in_training, run.id AS run_id
ORDER BY score DESC, position

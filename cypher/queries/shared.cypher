// What two diseases share: curated sites and CTD's genes.
MATCH (:Disease {id: $disease})<-[a:ASSOCIATED_WITH|IMPLICATED_IN]-(node)-[b:ASSOCIATED_WITH|IMPLICATED_IN]->(:Disease {id: $other})
WHERE a.phoskg_digest IS NOT NULL AND b.phoskg_digest IS NOT NULL
RETURN CASE WHEN node:Psite THEN 'site' ELSE 'gene' END AS kind, node.id AS id, node.name AS name,
  a.direction AS direction, b.direction AS direction_in_other
ORDER BY kind DESC, name

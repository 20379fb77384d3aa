// The 20 diseases that share the most curated sites with a disease, and then its nearest in MeSH.
MATCH (this:Disease {id: $disease})
CALL {
  WITH this MATCH (this)<-[:ASSOCIATED_WITH]-(:Psite)-[:ASSOCIATED_WITH]->(other:Disease) RETURN other, 1 AS site, null AS mesh
  UNION ALL
  WITH this MATCH (this)-[s:SIMILAR_DISEASE]-(other:Disease) RETURN other, 0 AS site, s.similarity AS mesh
}
RETURN other.id AS disease, other.name AS name, sum(site) AS shared_sites, max(mesh) AS mesh_similarity
ORDER BY shared_sites DESC, coalesce(mesh_similarity, 0) DESC, name LIMIT 20

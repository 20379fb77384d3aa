// The 100 shortest curated paths from a site to a disease, the most specific first. No model takes part.
MATCH (site:Psite {id: $site}), (disease:Disease {id: $disease})
CALL {
  WITH site, disease MATCH (site)-[a:ASSOCIATED_WITH]->(disease)
  RETURN 'curated' AS kind, [] AS via, a.pmids AS pmids, 0 AS breadth
  UNION ALL
  WITH site, disease MATCH (site)<-[:HAS_SITE]-(:Protein)<-[:ENCODES]-(gene:Gene)-[a:IMPLICATED_IN]->(disease)
  RETURN 'gene' AS kind, [gene.name] AS via, a.pmids AS pmids, 1 AS breadth
  UNION ALL
  WITH site, disease MATCH (site)-[r:ORTHOLOG_OF|SIMILAR_SITE]-(other:Psite)-[a:ASSOCIATED_WITH]->(disease)
  RETURN DISTINCT type(r) AS kind, [other.name] AS via, a.pmids AS pmids, 1 AS breadth
  UNION ALL
  WITH site, disease MATCH (site)-[r:HAS_SITE|PHOSPHORYLATES|HAS_FUNCTION|REGULATES]-(hub)
  WITH site, disease, collect(hub) AS hubs
  MATCH (disease)<-[a:ASSOCIATED_WITH]-(other:Psite) WHERE other <> site
  WITH hubs, a, other
  MATCH (other)-[r:HAS_SITE|PHOSPHORYLATES|HAS_FUNCTION|REGULATES]-(hub) WHERE hub IN hubs
  RETURN type(r) AS kind, [hub.name, other.name] AS via, a.pmids AS pmids, COUNT { (hub)--() } AS breadth
}
RETURN kind, [site.name] + via + [disease.name] AS path, pmids, breadth
ORDER BY size(path), breadth, path LIMIT 100

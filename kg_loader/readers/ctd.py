"""The Comparative Toxicogenomics Database."""

from kg_loader.diseases import Term, disease_id
from kg_loader.facts import Facts
from kg_loader.files import Row
from kg_loader.readers.layout import Layout, pmids, split, whole_number
from kg_loader.report import Skip


def gene_id(cell: str) -> str:
    return f"NCBIGene:{whole_number(cell, 'GeneID')}"


def _disease(row: Row) -> str:
    if not (disease := disease_id(row["diseaseid"])):
        raise Skip("DiseaseID is no MeSH or OMIM id")
    return disease


def read_term(row: Row, facts: Facts) -> None:
    term = Term(
        _disease(row),
        row["diseasename"],
        split(row["synonyms"], "|"),
        split(row["treenumbers"].upper(), "|"),
        split(row["altdiseaseids"].upper(), "|"),
    )
    facts.terms[term.id] = term


def read_gene_disease(row: Row, facts: Facts) -> None:
    if not row["directevidence"]:
        raise Skip("inferred, not curated")
    gene, disease = gene_id(row["geneid"]), _disease(row)
    if disease not in facts.terms:
        facts.terms[disease] = Term(disease, row["diseasename"])
        facts.file.note("diseases not in the vocabulary, kept without a place in MeSH")
    facts.names[gene].add(row["genesymbol"])
    edge = facts.gene_diseases[gene, disease]
    edge["evidence"].update(split(row["directevidence"].lower(), "|"))
    edge["pmids"].update(pmids(row["pubmedids"], facts))


def read_gene_pathway(row: Row, facts: Facts) -> None:
    if not (pathway := row["pathwayid"]):
        raise Skip("no PathwayID")
    facts.gene_pathways.add((gene_id(row["geneid"]), pathway))
    facts.names[pathway].add(row["pathwayname"])


LAYOUTS = (
    Layout(
        "CTD diseases",
        ("DiseaseName", "DiseaseID", "TreeNumbers", "Synonyms"),
        read_term,
        r"ctd_diseases\.",
        "no disease similarity, and few diseases in free text can be matched",
    ),
    Layout(
        "CTD curated_genes_diseases",
        ("GeneSymbol", "GeneID", "DiseaseName", "DiseaseID", "DirectEvidence", "PubMedIDs"),
        read_gene_disease,
        "ctd_curated_genes_diseases",
        "diseases have no genes, pathways or GO terms",
    ),
    Layout(
        "CTD genes_pathways",
        ("GeneID", "PathwayName", "PathwayID"),
        read_gene_pathway,
        "ctd_genes_pathways",
        "no pathways",
    ),
)

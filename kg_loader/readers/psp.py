"""PhosphoSitePlus."""

from kg_loader.facts import Facts
from kg_loader.files import Row
from kg_loader.proteome import common_name
from kg_loader.readers.layout import Layout, pmids, residue_and_position, split
from kg_loader.report import Skip
from kg_loader.sites import Mention, Site, clean_accession

SOURCE = "PSP"
SITE_COLUMNS = ("GENE", "ACC_ID", "ORGANISM", "MOD_RSD", "SITE_GRP_ID", "SITE_+/-7_AA")


def _site(row: Row, facts: Facts, prefix: str = "", cited: bool = True) -> Site:
    residue, position = residue_and_position(row[f"{prefix}modrsd"])
    mention = Mention(
        position, residue, row[f"{prefix}accid"], row[f"{prefix}gene"], row["site7aa"], row[f"{prefix}organism"]
    )
    return facts.add_site(mention, SOURCE, cited, group=row["sitegrpid"].removesuffix(".0"))


def read_disease(row: Row, facts: Facts) -> None:
    facts.add_associations(
        _site(row, facts),
        split(row["disease"]),
        SOURCE,
        pmids=pmids(row["pmids"], facts),
        alterations=split(row["alteration"].lower()),
        notes=[row["notes"]],
    )


def read_kinase(row: Row, facts: Facts) -> None:
    site = _site(row, facts, prefix="sub")
    if not row["kinaccid"]:
        raise Skip("kinase has no accession")
    kinase = f"KINASE:{clean_accession(row['kinaccid'])}"
    facts.names[kinase].add(row.first("kinase", "gene"))
    edge = facts.kinases[kinase, site]
    edge["organism"].add(common_name(row["kinorganism"]))
    edge["sources"].add(SOURCE)
    edge["seen"].update(where for where in ("vivo", "vitro") if row[f"in{where}rxn"].upper() == "X")


def read_regulatory(row: Row, facts: Facts) -> None:
    site, papers = _site(row, facts), pmids(row["pmids"], facts)
    for column, prefix, edges in ("onfunction", "FUNCTION", facts.functions), ("onprocess", "PROCESS", facts.processes):
        for term in split(row[column]):
            facts.names[node := f"{prefix}:{term.lower()}"].add(term)
            edges[site, node]["pmids"].update(papers)


def read_observed(row: Row, facts: Facts) -> None:
    _site(row, facts, cited=False)


LAYOUTS = (
    Layout(
        "PSP Disease-associated_sites",
        (*SITE_COLUMNS, "DISEASE", "ALTERATION", "PMIDs"),
        read_disease,
        "disease.associated.sites",
        "fewer curated associations to show and to learn from",
    ),
    Layout(
        "PSP Kinase_Substrate_Dataset",
        (
            *("KINASE", "KIN_ACC_ID", "KIN_ORGANISM", "SUB_ACC_ID", "SUB_GENE", "SUB_ORGANISM", "SUB_MOD_RSD"),
            *("SITE_GRP_ID", "SITE_+/-7_AA", "IN_VIVO_RXN", "IN_VITRO_RXN"),
        ),
        read_kinase,
        "kinase.substrate.dataset",
        "no kinases",
    ),
    Layout(
        "PSP Regulatory_sites",
        (*SITE_COLUMNS, "ON_FUNCTION", "ON_PROCESS", "PMIDs"),
        read_regulatory,
        "regulatory.sites",
        "no functions or processes",
    ),
    Layout(
        "PSP Phosphorylation_site_dataset",
        (*SITE_COLUMNS, "MW_kD", "MS_LIT"),
        read_observed,
        "phosphorylation.site.dataset",
        "many observed sites are absent, and may be offered as candidates",
    ),
)

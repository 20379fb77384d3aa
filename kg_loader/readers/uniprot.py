"""UniProt: its table export, and FASTA for isoforms and other species."""

import re
from collections.abc import Iterator

from kg_loader.facts import Facts
from kg_loader.files import Document, Row, clean
from kg_loader.proteome import Protein, common_name
from kg_loader.readers.ctd import gene_id
from kg_loader.readers.layout import Layout, residue_letter, split, whole_number
from kg_loader.report import Skip
from kg_loader.sites import AS_WRITTEN, MISMATCH, Resolved, Site, clean_accession

SOURCE = "UniProt"
_PHOSPHOSITE = re.compile(r'MOD_RES (\S+?); /note="Phospho(serine|threonine|tyrosine)\b', re.IGNORECASE)
_GO_TERM = re.compile(r"\s*([^;]+?) \[(GO:\d+)\]")


def _add(protein: Protein, facts: Facts) -> None:
    if not protein.accession or not re.fullmatch("[A-Z]+", protein.sequence):
        raise Skip("no accession or no amino acid sequence")
    if not (known := facts.proteome.proteins.get(protein.accession)):
        facts.proteome.add(protein)
    elif known.sequence != protein.sequence:
        raise Skip("accession already loaded with another sequence")


def read_entry(row: Row, facts: Facts) -> None:
    sequence = row["sequence"].upper()
    if row["length"] and whole_number(row["length"], "Length") != len(sequence):
        raise Skip("sequence is not of the stated Length")
    symbols = row["genenames"].replace(";", " ").split()
    protein = Protein(
        clean_accession(row["entry"]),
        sequence,
        name=re.split(r" \(| \[", row["proteinnames"])[0],
        gene=next(iter(symbols), ""),
        organism=common_name(row["organism"]),
        synonyms=symbols[1:],
        gene_ids=[gene_id(gene) for gene in split(row["geneid"])],
    )
    _add(protein, facts)
    for name, term in _GO_TERM.findall(row["geneontologygo"]):
        facts.names[term].add(name)
        facts.gene_terms.update((gene, term) for gene in protein.gene_ids)
    for position, residue in _PHOSPHOSITE.findall(row["modifiedresidue"]):
        if not position.isdigit():
            facts.file.note("site left out: numbered on an isoform, or uncertain")
        elif sequence[int(position) - 1 : int(position)] != residue_letter(residue):
            facts.file.note(f"site left out: {MISMATCH}")
        elif "-" not in protein.accession:
            site = Site(protein.accession, int(position), residue_letter(residue))
            facts.record(Resolved(site, site, site, AS_WRITTEN), SOURCE)


def fasta_rows(document: Document) -> Iterator[tuple[int, Row]]:
    blank, *records = re.split(r"(?m)^[ \t]*>", "\n".join(document.text.splitlines()))
    line = 1 + blank.count("\n")
    for record in records:
        header, _, sequence = record.partition("\n")
        yield line, Row(header=clean(header), sequence="".join(sequence.split()).upper().rstrip("*"))
        line += record.count("\n")


def read_fasta_record(row: Row, facts: Facts) -> None:
    identifier, _, description = row["header"].partition(" ")
    name, *tags = re.split(r" ?\b([A-Z]{2})=", description)
    fields = dict(zip(tags[::2], tags[1::2]))
    organism = common_name(fields.get("OS", ""))
    _add(Protein(clean_accession(identifier), row["sequence"], name, fields.get("GN", ""), organism), facts)


TABLE = Layout(
    "UniProt table",
    ("Entry", "Gene Names", "Organism", "Sequence"),
    read_entry,
    "uniprotkb|human_reviewed",
    "human sites cannot be verified or scored, and there are no GO terms or gene-protein links",
)
FASTA = Layout(
    "UniProt FASTA",
    ("header", "sequence"),
    read_fasta_record,
    r"\.fa(sta)?(\.gz)?$",
    "sites on isoforms and in other species cannot all be verified",
)

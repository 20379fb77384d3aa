"""What `scan` is given: FASTA files, accessions and structures."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from cypher.errors import PhosKGError
from cypher.progress import say, track
from kg_loader.chains import Chain, packed, read_chains, resolved
from kg_loader.files import Document, open_documents, source_files
from kg_loader.readers.structures import FILE_NAME
from kg_loader.readers.uniprot import fasta_rows
from kg_loader.report import Skip
from kg_loader.sites import clean_accession
from ml.graph import load_nodes
from ml.runs import Run
from ml.site.proteins import Protein

MAX_RESIDUES = 50_000


def read_targets(inputs: Sequence[Path | str | bytes], structures: Path | None, run: Run) -> list[Protein]:
    """All of the input is checked before anything is scored. A sequence has the structure that the run has for it."""
    known = load_nodes(run.graph_folder, "Protein").set_index("id")
    targets = []
    for each in inputs:
        if isinstance(each, bytes) or Path(each).is_file():
            documents = (
                open_documents(each, "your text") if isinstance(each, bytes) else open_documents(Path(each), str(each))
            )
            targets += [target for document in documents for target in _in_fasta(document)]
        elif sequence := known.sequence.get(accession := clean_accession(str(each))):
            targets.append(Protein(accession, sequence))
        else:
            raise PhosKGError(
                f"'{each}' is neither a file nor an accession with a sequence in run {run.id}. Give a FASTA file."
            )
    folded = {row.sequence: (row.structure, row.backbone) for row in known.itertuples() if row.structure}
    chains, seen = _chains(structures), Counter[str]()
    for at, target in enumerate(targets):
        seen[target.id] += 1
        name = target.id + f" ({seen[target.id]})" * (seen[target.id] > 1)
        own = max(
            (placed for chain in chains if (placed := chain.on(target.sequence)) is not None),
            key=resolved,
            default=None,
        )
        structure, backbone = folded.get(target.sequence, (b"", b"")) if own is None else packed(own)
        targets[at] = Protein(name, target.sequence, structure or b"", backbone or b"")
    if structures:
        without = sum(not each.structure for each in targets)
        say(f"{without:,} of {len(targets):,} proteins have no matching chain, and are scored from sequence alone.")
    return targets


def _in_fasta(document: Document) -> Iterator[Protein]:
    if not document.text.strip():
        raise PhosKGError(f"{document.name} is empty. Give protein sequences as FASTA.")
    bare = not re.search(r"(?m)(^|\r)[ \t]*>", document.text)
    for line, row in fasta_rows(Document(document.name, f">sequence\n{document.text}".encode()) if bare else document):
        name, sequence = (
            next(iter(row["header"].split()), "unnamed"),
            re.sub(r"\d" if bare else "^$", "", row["sequence"]),
        )
        name = name.split("|")[1] if re.match(r"(sp|tr)\|", name) else name
        if problem := _problem(sequence):
            raise document.error(line, f"{name} {problem}")
        yield Protein(name, sequence)


def _problem(sequence: str) -> str:
    if odd := re.search("[^A-Z]", sequence):
        return f"has '{odd[0]}' at position {odd.end()}, which is no amino acid. Remove it, or write X."
    if len(sequence) > MAX_RESIDUES:
        return f"has {len(sequence):,} residues, and the limit is {MAX_RESIDUES:,}. Split it."
    if len(sequence) >= 20 and sum(map(sequence.count, "ACGTUN")) > 0.95 * len(sequence):
        return "looks like nucleotides. Translate it first."
    return "" if sequence else "has no sequence. Remove its header."


def _chains(folder: Path | None) -> list[Chain]:
    chains = []
    for name, path in track(source_files(folder).items() if folder else (), "structures"):
        for document in open_documents(path, name) if re.search(FILE_NAME, name.lower()) else ():
            try:
                chains += read_chains(document.text)
            except Skip as reason:
                say(f"{document.name} is left out: {reason}.")
    return chains

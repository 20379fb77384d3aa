"""`scan`: a score for every S, T and Y of any proteins, from a run's folder alone."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cypher.errors import PhosKGError
from cypher.progress import say, track
from kg_loader.chains import Chain, read_chains, resolved
from kg_loader.files import Document, open_documents, source_files
from kg_loader.readers.structures import FILE_NAME
from kg_loader.readers.uniprot import fasta_rows
from kg_loader.report import Skip
from kg_loader.sites import clean_accession
from ml.runs import Run
from ml.site.graphphos import candidate_positions
from ml.site.scoring import SiteScorer
from phoskg.output import as_csv

COLUMNS = ["protein", "position", "residue", "score", "structure_used"]
MAX_RESIDUES = 50_000


@dataclass
class Target:
    name: str
    sequence: str
    structure: bytes = b""


def read_targets(inputs: Sequence[Path | str | bytes], structures: Path | None, run: Run) -> list[Target]:
    """All of the input is checked before anything is scored. A sequence has the structure that the run has for it."""
    known = pd.read_parquet(run.graph_folder / "Protein.parquet", columns=["id", "sequence", "structure"]).set_index(
        "id"
    )
    targets = []
    for each in inputs:
        if isinstance(each, bytes) or Path(each).is_file():
            documents = (
                open_documents(each, "your text") if isinstance(each, bytes) else open_documents(Path(each), str(each))
            )
            targets += [target for document in documents for target in _in_fasta(document)]
        elif sequence := known.sequence.get(accession := clean_accession(str(each))):
            targets.append(Target(accession, sequence))
        else:
            raise PhosKGError(
                f"'{each}' is neither a file nor an accession with a sequence in run {run.id}. Give a FASTA file."
            )
    folded, chains, seen = dict(known[known.structure.map(len) > 0].to_numpy()), _chains(structures), Counter[str]()
    for target in targets:
        seen[target.name] += 1
        target.name += f" ({seen[target.name]})" * (seen[target.name] > 1)
        own = (placed.tobytes() for chain in chains if (placed := chain.on(target.sequence)) is not None)
        target.structure = max(own, key=resolved, default=folded.get(target.sequence, b""))
    if structures:
        without = sum(not each.structure for each in targets)
        say(f"{without:,} of {len(targets):,} proteins have no matching chain, and are scored from sequence alone.")
    return targets


def _in_fasta(document: Document) -> Iterator[Target]:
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
        yield Target(name, sequence)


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


def rows_of(target: Target, scorer: SiteScorer) -> list[tuple]:
    positions = candidate_positions(target.sequence)
    scores = scorer.scores(target.sequence, target.structure).round(6).tolist() if positions else []
    return [
        (target.name, at, target.sequence[at - 1], score, bool(target.structure))
        for at, score in zip(positions, scores)
    ]


def scan_to_file(targets: list[Target], scorer: SiteScorer, run: Run, out: Path) -> None:
    """Rows go to a partial file, named for the input and the run, which the same command takes up again."""
    stamp = hashlib.sha256(repr((run.id, targets)).encode()).hexdigest()[:12]
    partial = out.with_name(f"{out.name}.{stamp}.partial")
    with partial.open("a+b") as stream:
        stream.seek(0)
        done, end = 0, len(stream.readline())
        for target in targets:
            if not all(stream.readline().endswith(b"\n") for _ in candidate_positions(target.sequence)):
                break
            done, end = done + 1, stream.tell()
        stream.truncate(end if end > len(",".join(COLUMNS)) else 0)
        if stream.seek(0, 2):
            say(f"Resuming after {done:,} of {len(targets):,} proteins.")
        else:
            stream.write(as_csv(COLUMNS, []).encode())
        for target in track(targets[done:], "proteins"):
            stream.write(as_csv(COLUMNS, rows_of(target, scorer)).partition("\n")[2].encode())
            stream.flush()
    partial.replace(out)

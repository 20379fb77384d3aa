"""`scan`: a score for every S, T and Y of any proteins, from a run's folder alone."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from cypher.progress import say
from ml.runs import Run
from ml.site.proteins import Protein
from ml.site.scoring import SiteScorer
from phoskg.output import as_csv

COLUMNS = ["protein", "position", "residue", "score", "structure_used"]


def rows_of(targets: list[Protein], scorer: SiteScorer) -> Iterator[list[tuple]]:
    """For each target in turn."""
    for logits, target in zip(scorer.logits(targets), targets):
        scores, folded = scorer.model.probabilities(logits).round(6).tolist(), scorer.uses_structure(target)
        yield [
            (target.id, at, target.sequence[at - 1], score, folded)
            for at, score in zip(target.candidates.tolist(), scores)
        ]


def scan_to_file(targets: list[Protein], scorer: SiteScorer, run: Run, out: Path) -> None:
    """Rows go to a partial file, named for the input and the run, which the same command takes up again."""
    stamp = hashlib.sha256(repr((run.id, [(each.id, each.digest) for each in targets])).encode()).hexdigest()[:12]
    partial = out.with_name(f"{out.name}.{stamp}.partial")
    with partial.open("a+b") as stream:
        stream.seek(0)
        done, end = 0, len(stream.readline())
        for target in targets:
            if not all(stream.readline().endswith(b"\n") for _ in target.candidates):
                break
            done, end = done + 1, stream.tell()
        stream.truncate(end if end > len(",".join(COLUMNS)) else 0)
        if stream.seek(0, 2):
            say(f"Resuming after {done:,} of {len(targets):,} proteins.")
        else:
            stream.write(as_csv(COLUMNS, []).encode())
        for rows in rows_of(targets[done:], scorer):
            stream.write(as_csv(COLUMNS, rows).partition("\n")[2].encode())
            stream.flush()
    partial.replace(out)

"""`phoskg scan` on 1,000 human proteins with an empty cache, beside a plain transformers loop over its encoder.

Run `python -m benchmarks.scan` in a home with the real sources and a run.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch
import transformers

from ml.graph import load_nodes
from ml.runs import last_published
from phoskg import PhosKG

PROTEINS, PLAIN_PROTEINS, PLAIN_WINDOW = 1000, 60, 1022


@torch.no_grad()
def plain_rate(encoder, sequences):
    """The loop alone: no imports, no loading, no scores and no file."""
    tokenizer, model = (
        transformers.AutoTokenizer.from_pretrained(encoder),
        transformers.AutoModel.from_pretrained(encoder),
    )
    start = time.perf_counter()
    for sequence in sequences:
        for at in range(0, len(sequence), PLAIN_WINDOW):
            model(**tokenizer(sequence[at : at + PLAIN_WINDOW], return_tensors="pt"))
    return sum(map(len, sequences)) / (time.perf_counter() - start)


def main():
    run = last_published(PhosKG().settings.home / "runs")
    human = load_nodes(run.graph_folder, "Protein").query("organism == 'human' and sequence != ''")
    sequences = random.Random(1).sample(human.sequence.tolist(), PROTEINS)
    residues, plain = sum(map(len, sequences)), plain_rate(run.settings.graphphos.encoder, sequences[:PLAIN_PROTEINS])
    print(f"plain loop: {plain:,.0f} residues a second")
    with tempfile.TemporaryDirectory() as folder:
        (fasta := Path(folder, "in.fasta")).write_text("".join(f">{n}\n{text}\n" for n, text in enumerate(sequences)))
        command = [sys.executable, "-m", "phoskg", "scan", fasta, "--out", Path(folder, "out.csv")]
        for cache in "empty", "full":
            start = time.perf_counter()
            subprocess.run(command, env=os.environ | {"PHOSKG_CACHE": folder}, check=True)
            rate = residues / (seconds := time.perf_counter() - start)
            print(f"the whole command, cache {cache}: {seconds:.0f} s for {residues:,} residues, {rate / plain:.1f}x")


if __name__ == "__main__":
    main()

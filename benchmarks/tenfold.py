"""The real sources ten times over, as files: `python -m benchmarks.tenfold SOURCES OUT`.

Each copy has its own proteins, genes, kinases, pathways, GO terms and papers, and its own shuffle of the amino acids
other than S, T, Y and M. So it resembles itself as the original does, and no other copy. Diseases are shared, and
structures are not copied.
"""

import csv
import gzip
import random
import re
import shutil
import sys
from pathlib import Path

from cypher.progress import track

SHUFFLED = "ACDEFGHIKLNPQRVW"


class Copy:
    def __init__(self, number):
        self.number, self.accessions = number, {}
        letters = "".join(random.Random(number).sample(SHUFFLED, len(SHUFFLED)))
        self.letters = str.maketrans(SHUFFLED + SHUFFLED.lower(), letters + letters.lower())
        columns = {
            self.accession: "Entry ACC_ID SUB_ACC_ID KIN_ACC_ID uniprot site",
            self.symbols: "Gene_Names GENE SUB_GENE KINASE GeneSymbol PathwayID",
            self.numbers: "GeneID SITE_GRP_ID PMIDs PubMedIDs",
            self.residues: "Sequence SITE_+/-7_AA",
            lambda cell: cell.replace("[GO:", f"[GO:{number}"): "Gene_Ontology_(GO)",
        }
        self.changes = {name: change for change, names in columns.items() for name in names.split()}

    def accession(self, cell):
        entry, rest = re.fullmatch("([^-_.]*)(.*)", cell).groups()
        count = self.accessions.setdefault(entry, len(self.accessions))
        return f"Z{self.number}A{count // 1000:03}A{count % 1000:03}{rest}" if entry else cell

    def symbols(self, cell):
        return re.sub(r"[^\s;]+", rf"\g<0>X{self.number}", cell)

    def numbers(self, cell):
        return re.sub(r"\d+", lambda found: str(int(found[0]) % 10**8 + self.number * 10**8), cell)

    def residues(self, cell):
        return cell.translate(self.letters)

    def fasta(self, lines):
        for line in lines:
            if line.startswith(">"):
                line = re.sub(r"(?<=\|)[^|]+(?=\|)", lambda found: self.accession(found[0]), line, count=1)
                yield re.sub(r"(?<=GN=)\S+", lambda found: self.symbols(found[0]), line)
            else:
                yield self.residues(line)

    def table(self, lines, separator):
        changes = []
        for line in lines:
            cells = line.split("\t") if separator == "\t" else next(csv.reader([line]), [])
            if not changes:
                found = [self.changes.get(name.lstrip("# ").replace(" ", "_")) for name in cells]
                changes = found if any(found) else []
            elif not line.startswith("#"):
                cells = [change(cell) if change else cell for cell, change in zip(cells, changes)]
                line = separator.join(f'"{cell}"' if separator in cell else cell for cell in cells)
            yield line


def write_tenfold(sources, out, times=10):
    shutil.copytree(sources, out, copy_function=shutil.copyfile)
    for folder in out, *out.glob("*/"):
        folder.chmod(0o755)
    paths = [path for path in sources.glob("*/*") if not re.search("structures|CTD_diseases", str(path))]
    for copy in track(list(map(Copy, range(1, times))), "copies"):
        for path in paths:
            content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            lines = re.split("\r?\n", content.decode("latin-1"))
            lines = (
                copy.fasta(lines) if ".fasta" in path.name else copy.table(lines, "," if ".csv" in path.name else "\t")
            )
            target = out / path.parent.name / f"copy{copy.number}" / path.name.removesuffix(".gz")
            target.parent.mkdir(exist_ok=True)
            target.write_bytes("\n".join(lines).encode("latin-1"))
    return out


if __name__ == "__main__":
    write_tenfold(Path(sys.argv[1]), Path(sys.argv[2]))

import gzip
import io
import json
import zipfile
from urllib.parse import parse_qs, urlparse

import gemmi
import pytest

from kg_loader import fetch
from phoskg import PhosKG, PhosKGError

PAGE = 60


class Provider:
    """All four providers over the generated sources. `faults` are answers to give first, by part of the address."""

    def __init__(self, folder):
        self.folder, self.faults, self.asked = folder, {}, []

    def __call__(self, path):
        self.asked.append(path)
        for part, faults in self.faults.items():
            if part in path and faults:
                return faults.pop()(*self.answer(path))
        return self.answer(path)

    def answer(self, path):
        name = urlparse(path).path.rpartition("/")[2]
        if name == "search":
            return self.search(path)
        if name.endswith(".zip"):
            with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
                archive.write(self.folder / "ptmd/Phosphorylation.txt", "Phosphorylation.txt")
            return 200, {"Last-Modified": "the first day"}, data.getvalue()
        if name.startswith("CTD"):
            return 200, {}, next(self.folder.glob(f"ctd/{name.partition('.')[0]}.*")).read_bytes()
        model = self.folder / f"structures/AF-{name.removesuffix('.cif')}-F1.pdb.gz"
        if not model.exists():
            return 404, {}, b"{}"
        if name.endswith(".cif"):
            structure = gemmi.read_structure(str(model))
            structure.setup_entities()
            return 200, {}, structure.make_mmcif_document().as_string().encode()
        isoform = {"modelEntityId": f"AF-{name}-2-F1", "cifUrl": f"{self.address}/wrong"}
        records = [isoform, {"modelEntityId": f"AF-{name}-F1", "cifUrl": f"{self.address}/{name}.cif"}]
        return 200, {}, json.dumps(records).encode()

    def search(self, path):
        headers, query = {"X-UniProt-Release": "2000_01"}, parse_qs(urlparse(path).query)
        if query["format"] == ["fasta"]:
            return 200, headers, (self.folder / "uniprot/rodents.fasta").read_bytes()
        header, *rows = gzip.decompress((self.folder / "uniprot/human_reviewed.tsv.gz").read_bytes()).splitlines(True)
        start = int(query.get("cursor", [0])[-1])
        if start + PAGE < len(rows):
            headers["Link"] = f'<{self.address}{path}&cursor={start + PAGE}>; rel="next"'
        return 200, headers | {"X-Total-Results": len(rows)}, b"".join([header, *rows[start : start + PAGE]])


def throttle(*_):
    return 429, {"Retry-After": 0}, b""


def break_off(status, headers, body):
    return status, headers | {"Content-Length": len(body)}, body[: len(body) // 2]


@pytest.fixture
def provider(generated, http_server, monkeypatch):
    monkeypatch.setattr(fetch, "BACKOFF_SECONDS", 0)
    provider = Provider(generated[0])
    provider.address = http_server(provider)
    provider.kg = PhosKG(**{f"{name}_url": provider.address for name in ("ptmd", "ctd", "uniprot", "alphafold")})
    return provider


def test_it_pages_retries_stamps_and_loads(provider, tmp_path, capsys):
    provider.faults = {"cursor=60": [throttle, break_off, lambda *_: (500, {}, b"")], "CTD_diseases": [break_off]}
    provider.kg.fetch(tmp_path)
    assert "phosphosite.org" in capsys.readouterr().err
    report = provider.kg.load(tmp_path, dry_run=True)
    files = {file["kind"]: file for file in report["files"]}
    assert (files["UniProt table"]["loaded"], files["UniProt table"]["release"]) == (150, "2000_01")
    assert files["PTMD"]["release"] == "the first day"
    assert files["structure"]["loaded"] == 1
    assert all(kind.startswith("PSP") for kind in report["missing"])

    provider.asked.clear()
    provider.kg.fetch(tmp_path)
    assert not [path for path in provider.asked if path.endswith(".cif")]


@pytest.mark.parametrize(
    ("part", "fault"),
    [
        ("Phosphorylation", lambda *_: (200, {}, b"<html>Down for maintenance</html>")),
        ("CTD_genes", lambda status, headers, body: (status, headers, body[:-40])),
        ("CTD_curated", break_off),
        ("CTD_diseases", throttle),
        ("CTD_diseases", lambda *_: (404, {}, b"")),
        ("cursor=60", lambda status, headers, body: (status, headers, b"<html>\nSorry\n</html>")),
        ("cursor=60", lambda status, headers, body: (status, headers | {"X-UniProt-Release": "2000_02"}, body)),
        ("format=fasta", lambda status, headers, body: (status, headers, b"<html>Sorry</html>")),
    ],
)
def test_a_failed_download_never_replaces_a_good_file(part, fault, provider, tmp_path):
    provider.kg.fetch(tmp_path, structures=False)
    good = {path: path.read_bytes() for path in tmp_path.glob("*/*")}
    provider.faults = {part: [fault] * fetch.ATTEMPTS}
    with pytest.raises(PhosKGError, match="1 of the downloads failed"):
        provider.kg.fetch(tmp_path, structures=False)
    assert {path: path.read_bytes() for path in tmp_path.glob("*/*")} == good

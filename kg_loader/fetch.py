"""Download the open sources. A file replaces the one before it only once it has been read to its end."""

import gzip
import json
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

import requests
from urllib3.util import Retry

from cypher.atomic import replacing
from cypher.errors import PhosKGError
from cypher.progress import say, stage, track
from kg_loader.files import open_documents, source_files
from kg_loader.load import RELEASES_FILE
from kg_loader.proteome import entry_of
from kg_loader.readers import ctd, ptmd, read_sources, recognise, structures, uniprot
from kg_loader.readers.layout import Layout

ATTEMPTS = 5
BACKOFF_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 300
UNIPROT_FIELDS = (
    "accession,reviewed,id,protein_name,gene_names,organism_name,length,xref_geneid,protein_families,go,ft_mod_res,"
    "sequence"
)
PSP_HELP = """PhosphoSitePlus needs an account, so add it by hand: sign in at https://www.phosphosite.org/staticDownloads
and save Disease-associated_sites, Kinase_Substrate_Dataset, Regulatory_sites and Phosphorylation_site_dataset
in {folder}. Then fetch again for those proteins' structures."""

Download = tuple[bytes, str]  # Content and release.


@dataclass(frozen=True)
class Providers:
    ptmd: str
    ctd: str
    uniprot: str
    alphafold: str


def fetch(folder: Path, providers: Providers, with_structures: bool = True) -> None:
    """Tries every source, then raises if any failed."""
    search = f"{providers.uniprot}/search?size=500&query=reviewed:true+AND+"
    table = f"{search}organism_id:9606&format=tsv&fields={UNIPROT_FIELDS}"
    fasta = f"{search}(organism_id:9606+OR+organism_id:10090+OR+organism_id:10116)&format=fasta&includeIsoform=true"
    ctd_names = [f"CTD_{layout.kind.split()[1]}.tsv.gz" for layout in ctd.LAYOUTS]
    plan: list[tuple[str, Layout, Callable[[], Download]]] = [
        ("ptmd/Phosphorylation.zip", ptmd.LAYOUT, partial(_file, f"{providers.ptmd}/Phosphorylation.zip")),
        *(
            (f"ctd/{name}", each, partial(_file, f"{providers.ctd}/{name}"))
            for name, each in zip(ctd_names, ctd.LAYOUTS)
        ),
        ("uniprot/human_reviewed.tsv.gz", uniprot.TABLE, partial(_uniprot, table, header=True)),
        ("uniprot/isoforms_and_rodents.fasta.gz", uniprot.FASTA, partial(_uniprot, fasta, header=False)),
    ]
    folder.mkdir(parents=True, exist_ok=True)
    stamps = folder / RELEASES_FILE
    releases: dict[str, str] = json.loads(stamps.read_text()) if stamps.exists() else {}
    failures: list[str] = []

    def save(name: str, layout: Layout, download: Callable[[], Download | None]) -> None:
        try:
            if found := download():
                _replace(folder, name, layout, found[0])
                releases[name] = found[1]
        except (requests.RequestException, PhosKGError) as error:
            failures.append(f"{name}: {error}")

    try:
        for name, layout, download in plan:
            with stage(f"Fetching {name}"):
                save(name, layout, download)
        if with_structures:
            with stage("Fetching AlphaFold models"), ThreadPoolExecutor(4) as pool:
                names = {f"structures/AF-{entry}-F1.cif.gz": entry for entry in _proteins_to_score(folder)}
                held = {name: releases.get(name) for name in names if (folder / name).exists()}
                models = [partial(_model, providers.alphafold, entry, held.get(name)) for name, entry in names.items()]
                list(track(pool.map(save, names, [structures.LAYOUT] * len(names), models), "models", len(names)))
                say(f"{sum((folder / name).exists() for name in names)} of {len(names)} proteins have a model.")
    finally:
        stamps.write_text(json.dumps(releases, indent=1, sort_keys=True))
    say(PSP_HELP.format(folder=folder / "psp"))
    if failures:
        raise PhosKGError(
            f"{len(failures)} of the downloads failed; earlier files were kept. Try again.\n" + "\n".join(failures[:10])
        )


def _get(url: str) -> requests.Response:
    """Retries throttling, server errors and bodies that break off, which urllib3's own retries do not cover."""
    for attempt in range(ATTEMPTS):
        wait = BACKOFF_SECONDS * 2**attempt
        try:
            response = requests.get(url, timeout=120)
            if response.status_code == 429 or response.status_code >= 500:
                wait = Retry().get_retry_after(response.raw) or wait
                response.raise_for_status()
            break
        except requests.RequestException:
            if attempt == ATTEMPTS - 1:
                raise
            say(f"  {url.partition('?')[0]} failed; trying again.")
            time.sleep(min(wait, LONGEST_WAIT_SECONDS))
    response.raise_for_status()
    return response


def _file(url: str) -> Download:
    response = _get(url)
    return response.content, response.headers.get("Last-Modified", f"fetched {date.today()}")


def _pages(url: str | None) -> Iterator[requests.Response]:
    while url:
        yield (page := _get(url))
        url = page.links.get("next", {}).get("url")


def _uniprot(url: str, header: bool) -> Download:
    pages = list(track(_pages(url), "pages"))
    releases = {page.headers.get("X-UniProt-Release") for page in pages}
    if len(releases) > 1 or not (release := releases.pop()):
        raise PhosKGError("its pages are not all of one UniProt release")
    bodies = [page.content.partition(b"\n")[2] if header and page is not pages[0] else page.content for page in pages]
    content = b"".join(body.rstrip(b"\n") + b"\n" for body in bodies if body)
    entries = content.count(b"\n") - 1 if header else content.count(b">sp|")
    if entries < (expected := int(pages[0].headers.get("X-Total-Results", 0))):
        raise PhosKGError(f"only {entries} of {expected} entries came")
    return gzip.compress(content, compresslevel=6, mtime=0), release


def _proteins_to_score(folder: Path) -> list[str]:
    tables = {name: path for name, path in source_files(folder).items() if not name.startswith("structures/")}
    facts = read_sources(tables)[0]
    return sorted({entry_of(site.protein) for site, _ in facts.associations} & facts.proteome.proteins.keys())


def _model(base: str, entry: str, held: str | None) -> Download | None:
    """The versioned address is the release. None if there is no model, or it is here already."""
    try:
        records = _get(f"{base}/prediction/{entry}").json()
    except requests.HTTPError as error:
        if error.response.status_code == 404:
            return None
        raise
    urls = [each["cifUrl"] for each in records if f"AF-{entry}-F1" in (each.get("entryId"), each.get("modelEntityId"))]
    return (gzip.compress(_get(urls[0]).content, mtime=0), urls[0]) if urls and urls[0] != held else None


def _replace(folder: Path, name: str, layout: Layout, content: bytes) -> None:
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    with replacing(path) as pending:
        pending.write_bytes(content)
        documents = list(open_documents(pending, name))
        if layout is structures.LAYOUT:
            usable = any("_atom_site." in document.text for document in documents)
        else:
            sources = [source for source in map(recognise, documents) if source and source.layout is layout]
            usable = sum(1 for source in sources for _ in source.rows()) > 0
        if not usable:
            raise PhosKGError(f"what came is no {layout.kind} file")

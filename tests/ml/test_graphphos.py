import gzip
import json
import random
import shutil
import time

import mdtraj
import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from Bio.PDB.DSSP import residue_max_acc
from safetensors.torch import save_file
from torch import nn
from torch_geometric.nn import SAGEConv

from kg_loader.chains import packed, read_chains
from ml.cache import EmbeddingCache
from ml.encoders import ProteinEncoder, TextEncoder
from ml.graph import Graph
from ml.residues import ALPHABET
from ml.runs import Run
from ml.settings import GraphPhosSettings
from ml.site.features import chain_graph, with_structure
from ml.site.graphphos import GraphPhos, Inputs
from ml.site.homology import Library, related
from ml.site.proteins import Protein, proteins_of
from ml.site.scoring import SiteScorer
from ml.site.structure import DSSP_STATES, Fold

CPU = torch.device("cpu")


@pytest.fixture
def cache(tmp_path):
    return EmbeddingCache(tmp_path / "cache", max_bytes=5000)


def invented(length, seed=0):
    return "".join(random.Random(seed).choices(ALPHABET[:20], k=length))


def inputs(settings, sequence, structure=None):
    protein = Protein("", sequence, b"" if structure is None else structure.float().numpy().tobytes())
    chain = chain_graph(sequence, settings.groups, None)
    embedding = torch.randn(len(sequence), 8, generator=torch.Generator().manual_seed(0)).half()
    return Inputs(
        protein, embedding, chain, with_structure(chain, protein, settings.groups) if protein.structure else None
    )


def test_contacts_are_within_eight_angstroms_and_the_chain_stands_in():
    found = inputs(
        GraphPhosSettings(), "MSTY", torch.tensor([[0, 0, 0, 90], [20, 0, 0, 90], [7.9, 0, 0, 90], [0, 8.1, 0, 90]])
    )
    chain = {(0, 1), (1, 2), (2, 3)}
    for graph, expected in (found.chain, chain), (found.folded, chain | {(0, 2)}):
        assert set(map(tuple, graph.edge_index.T.tolist())) == expected | {(b, a) for a, b in expected}


def test_the_papers_features_are_57():
    groups = "letter", "physicochemical", "pssm", "secondary", "exposure"
    assert chain_graph("MSTY", groups, torch.ones(4, 20)).x.shape == (4, 57)


@pytest.mark.filterwarnings("ignore:Unlikely unit cell")
def test_secondary_structure_and_accessibility_agree_with_all_atoms(shared, tmp_path):
    path = min((shared / "sources/structures").glob("*.pdb.gz"))
    [chain], whole = read_chains(gzip.decompress(path.read_bytes()).decode()), mdtraj.load(path)
    fold = Fold(Protein("", chain.sequence, *packed(chain.atoms)))
    assert [DSSP_STATES[at] for at in fold.secondary().argmax(1)] == mdtraj.compute_dssp(whole, False)[0].tolist()
    area = mdtraj.shrake_rupley(whole, n_sphere_points=60, mode="residue")[0]
    share = area / [residue_max_acc["Wilke"][residue.name] for residue in whole.top.residues]
    accessible, up, down = (np.corrcoef(share, column)[0, 1] for column in fold.exposure().T)
    assert accessible > 0.85 and up < down < 0


def test_a_pssm_learns_from_relatives_and_a_family_is_found():
    own, stranger = invented(1500), invented(300, 1)
    relatives = [own[1000:1200] + "W" + own[1201:1400] + invented(30, seed) for seed in range(2, 7)]
    alone, together = (Library([own, stranger, *others]).pssm(own) for others in ([], relatives))
    tryptophan = ALPHABET.index("W")
    assert together.shape == (1500, 20) and together[1200, tryptophan] > alone[1200, tryptophan] + 1
    assert torch.equal(together[:700], alone[:700]) and Library([own]).pssm("MUS").shape == (3, 20)
    assert related([stranger, relatives[0]], to=[own]).tolist() == [False, True]


def test_a_structure_reorders_residues_but_does_not_lift_them():
    torch.manual_seed(0)
    settings, sequence = GraphPhosSettings(), "MSATGYKS" * 5
    model = GraphPhos(settings, 8).eval()
    plain, folded = (model([inputs(settings, sequence, each)]) for each in (None, torch.rand(40, 4) * 30))
    assert not torch.allclose(plain, folded)
    torch.testing.assert_close(plain.mean(), folded.mean())


@pytest.mark.parametrize("modules", ["both", "sage", "language"])
def test_proteins_in_a_batch_do_not_touch(modules):
    settings = GraphPhosSettings(modules=modules)
    model = GraphPhos(settings, 8).eval()
    batch = [
        inputs(settings, "SS" + invented(90) + "T"),
        inputs(settings, "Y" * 9, torch.rand(9, 4)),
        inputs(settings, "S"),
    ]
    torch.testing.assert_close(model(batch), torch.cat([model([each]) for each in batch]))


def test_a_run_of_format_1_scores_as_it_did(trained, cache, tmp_path):
    """The layers are built and applied here as format 1 had them."""
    folder = shutil.copytree(trained[1].folder, tmp_path / "run")
    record = trained[1].record | {"format": 1, "settings": {"graphphos": {"hidden": 4, "encoder_layers": 1}}}
    (folder / "run.json").write_text(json.dumps(record))
    pd.read_parquet(path := folder / "graph/Protein.parquet").drop(columns="backbone").to_parquet(path)
    old = nn.Module()
    old.sage, old.norms = (
        nn.ModuleList([SAGEConv(30, 4), SAGEConv(4, 4)]),
        nn.ModuleList([nn.LayerNorm(4), nn.LayerNorm(4)]),
    )
    narrow, wide = nn.Conv1d(320, 4, 5, padding="same"), nn.Conv1d(4, 4, 15, padding="same")
    old.convolutions = nn.Sequential(nn.Identity(), narrow, nn.ReLU(), wide, nn.ReLU())
    old.dense = nn.Sequential(nn.Linear(8, 4), nn.ReLU(), nn.Identity(), nn.Linear(4, 1))
    save_file(old.state_dict() | {"calibration": torch.tensor([2.0, -1])}, folder / "graphphos.safetensors")

    protein = Protein("", invented(600))
    graph = chain_graph(protein.sequence, ("letter", "physicochemical", "contacts"), None)
    x, embedding = graph.x, ProteinEncoder(GraphPhosSettings().encoder, CPU, cache, 1, 510)(protein.sequence).float()
    for sage, norm in zip(old.sage, old.norms):
        x = norm(sage(x, graph.edge_index).relu())
    logits = old.dense(torch.cat([x, old.convolutions(nn.functional.layer_norm(embedding, [320]).T).T], 1))[:, 0]
    expected = (2 * logits - 1).sigmoid()[protein.candidates - 1].tolist()
    run = Run.open(folder)
    assert SiteScorer.of(run, CPU, cache).scores([protein]).tolist() == pytest.approx(expected, abs=2e-3)
    assert len(proteins_of(Graph.load(run.graph_folder, True))) > 150


def test_scores_take_no_step_where_windows_meet(trained, cache):
    """Along a repeat, each residue has the same surroundings, whichever windows it falls in."""
    protein = Protein("", "GAKRASPEDLQ" * 300)
    logits = next(SiteScorer.of(trained[1], CPU, cache).logits([protein]))[20:-20]
    others = next(SiteScorer.of(trained[1], CPU, cache).logits([Protein("", invented(3000))]))
    assert logits.diff().abs().max() < 0.15 * others.std()


def test_windows_of_many_proteins_batched_by_length_give_what_each_gives_alone(cache):
    encode, sequences = (
        ProteinEncoder(GraphPhosSettings().encoder, CPU, cache, 2, 128),
        list(map(invented, (300, 9, 60))),
    )
    for together, sequence in zip(encode.encode(sequences), sequences):
        assert torch.cosine_similarity(together, encode(sequence).float()).min() > 0.999


def test_a_long_protein_has_an_embedding_for_each_residue(cache):
    torch.manual_seed(0)
    sequence = "".join(ALPHABET[index] for index in torch.randint(20, (1301,)))
    encode = ProteinEncoder(GraphPhosSettings().encoder, CPU, cache, layers=2)
    whole, part = encode(sequence).float(), encode(sequence[700:1100]).float()
    assert whole.shape == (1301, 320)
    aligned, shifted = (torch.cosine_similarity(whole[start : start + 400], part).mean() for start in (700, 701))
    assert aligned > 0.9 > shifted


def test_a_bert_in_a_folder_serves_as_either_encoder(cache, tmp_path):
    vocabulary = {token: index for index, token in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *ALPHABET])}
    transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(tmp_path / "bert")
    size = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 16}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(vocabulary), **size)).save_pretrained(
        tmp_path / "bert"
    )
    encode = ProteinEncoder(str(tmp_path / "bert"), CPU, cache, layers=2)
    assert encode("MSTYU").shape == (5, 16) and encode("MSTYU").equal(encode("MSTYX"))
    assert TextEncoder(str(tmp_path / "bert"), CPU, cache)(["A C", "D"], "names").shape == (2, 16)


def test_the_cache_computes_once_and_keeps_under_its_cap(cache):
    for key in "abcd":
        cache.get(key, lambda: torch.ones(1000))
        time.sleep(0.02)  # The file system's clock is coarse.
    assert cache.get("d", lambda: pytest.fail("computed again")).sum() == 1000
    assert [key in cache for key in "abcd"] == [False, False, True, True]

import pytest
import torch
import transformers

from ml.cache import EmbeddingCache
from ml.encoders import ProteinEncoder, TextEncoder
from ml.residues import ALPHABET
from ml.settings import GraphPhosSettings
from ml.site.features import residue_graph
from ml.site.graphphos import GraphPhos

CPU = torch.device("cpu")


@pytest.fixture
def cache(tmp_path):
    return EmbeddingCache(tmp_path / "cache", max_bytes=5000)


def test_contacts_are_within_eight_angstroms_and_the_chain_stands_in():
    structure = torch.tensor([[0, 0, 0, 90], [20, 0, 0, 90], [7.9, 0, 0, 90], [0, 8.1, 0, 90]])
    chain = {(0, 1), (1, 2), (2, 3)}
    for given, expected in (None, chain), (structure, chain | {(0, 2)}):
        edges = set(map(tuple, residue_graph("MSTY", given).edge_index.T.tolist()))
        assert edges == expected | {(b, a) for a, b in expected}


def test_a_structure_reorders_residues_but_does_not_lift_them():
    torch.manual_seed(0)
    model, sequence, embedding = GraphPhos(GraphPhosSettings(), 8).eval(), "MSATGYKS" * 5, torch.randn(40, 8)
    plain, folded = model(sequence, embedding, None), model(sequence, embedding, torch.rand(40, 4) * 30)
    assert not torch.allclose(plain, folded)
    torch.testing.assert_close(plain.mean(), folded.mean())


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
    assert ProteinEncoder(str(tmp_path / "bert"), CPU, cache, layers=2)("MSTYK").shape == (5, 16)
    assert TextEncoder(str(tmp_path / "bert"), CPU, cache)(["A C", "D"], "names").shape == (2, 16)


def test_the_cache_computes_once_and_keeps_under_its_cap(cache):
    for key in "abcd":
        cache.get(key, lambda: torch.ones(1000))
    assert cache.get("a", lambda: pytest.fail("computed again")).sum() == 1000
    cache.trim()
    assert len(list(cache.folder.iterdir())) == 2

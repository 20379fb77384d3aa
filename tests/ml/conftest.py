import pytest
import torch

from ml.association.known import merged
from ml.cache import EmbeddingCache
from ml.encoders import TextEncoder
from ml.graph import read_graph


@pytest.fixture(scope="session")
def graph(trained):
    with trained[0].database() as db:
        return merged(read_graph(db))


@pytest.fixture(scope="session")
def encode(trained):
    settings = trained[0].settings
    return TextEncoder(settings.text_encoder, torch.device("cpu"), EmbeddingCache(settings.cache / "embeddings", 2**30))

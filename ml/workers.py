"""Independent pieces of work, done here or on a Dask cluster by the same code."""

import pickle
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Lock
from typing import Any, TypeVar

from cypher.errors import PhosKGError
from cypher.progress import track

Item = TypeVar("Item")
Result = TypeVar("Result")
AHEAD_PER_WORKER = 4

_client: ContextVar[Any] = ContextVar("client", default=None)
_unpacked: dict[str, Callable] = {}
_one_at_a_time = Lock()  # Seeds and tokenizers belong to the whole process.


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Inside, `spread` uses the Dask scheduler at `address`, or none."""
    client = _connect(address) if address else None
    token = _client.set(client)
    try:
        yield
    finally:
        _client.reset(token)
        if client:
            client.close()


def _connect(address: str) -> Any:
    try:
        from distributed import Client

        return Client(address, timeout=10, set_as_default=False)
    except ImportError as error:
        raise PhosKGError("A cluster needs Dask. Install phoskg with the extra `cluster`.") from error
    except (OSError, ValueError) as error:
        raise PhosKGError(f"No Dask scheduler answers at {address}. Start one with `dask scheduler`.") from error


def spread(work: Callable[[Item], Result], items: Sequence[Item], title: str) -> Iterator[Result]:
    """`work` of each item, in order. What `work` refers to is sent to each worker once."""
    client = _client.get()
    yield from track(_on_cluster(client, work, items) if client else map(work, items), title, len(items))


def _on_cluster(client: Any, work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    import cloudpickle

    # A task and not a scatter, so that the scheduler can send it again when a worker dies.
    with warnings.catch_warnings(action="ignore"):
        packed = client.submit(bytes, cloudpickle.dumps(work), key=f"work-{uuid.uuid4().hex}")
    ahead, pending = AHEAD_PER_WORKER * max(1, len(client.nthreads())), deque[Any]()
    for item in items:
        # Pickled by us, since Dask would read the strings and tuples in an item as its own keys and tasks.
        pending.append(client.submit(_do, packed.key.encode(), packed, pickle.dumps(item), pure=False))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _do(name: bytes, packed: bytes, item: bytes) -> Any:
    with _one_at_a_time:
        if name.decode() not in _unpacked:
            _unpacked.clear()
            _unpacked[name.decode()] = pickle.loads(packed)
        return _unpacked[name.decode()](pickle.loads(item))

"""Where a model runs, and how a seed repeats it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from cypher.errors import PhosKGError


def choose_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    available = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if ("cuda:0" if name == "cuda" else name) not in available:
        raise PhosKGError(f"There is no device '{name}' here. Use auto or {' or '.join(available)}.")
    return torch.device(name)


def seed_torch(seed: int, device: torch.device) -> None:
    torch.manual_seed(seed)
    if device.type == "cuda":  # The CPU kernels in use are repeatable as they are.
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True, warn_only=True)


def half_precision(device: torch.device) -> torch.dtype | None:
    """The 16-bit type that the device multiplies natively, if any."""
    if device.type == "cuda":
        return torch.float16
    return torch.bfloat16 if any(on for name, on in torch.cpu.get_capabilities().items() if "bf16" in name) else None


@contextmanager
def fast_matmul() -> Iterator[None]:
    """Let the device multiply its fastest way (oneDNN, in bfloat16 with AMX; TF32), which is enough to train on."""
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("medium")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)

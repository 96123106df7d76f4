"""Batches of small eigenvalue problems on a torch device."""

import threading
from collections.abc import Callable

import numpy as np
import torch

# cuSOLVER refuses batches above about 32,000, and its workspace grows with the batch.
_MATRICES_AT_ONCE = 1024
# torch loads CUDA's linear algebra on the first call, which fails if two threads make it at once
# (pytorch issue 90613). The threads share one device, so taking turns costs them little.
_one_thread = threading.Lock()


def eigenvalues_on(device: str) -> Callable[[np.ndarray], np.ndarray]:
    """Without CUDA the CPU stands in: Apple's GPUs lack float64, and a Ray driver may have none."""
    if device == "cuda" and not torch.cuda.is_available():
        device = "cpu"

    def eigenvalues(matrices: np.ndarray) -> np.ndarray:
        parts = torch.from_numpy(matrices).split(_MATRICES_AT_ONCE)
        with _one_thread:
            return torch.cat([torch.linalg.eigvalsh(p.to(device)).cpu() for p in parts]).numpy()

    return eigenvalues

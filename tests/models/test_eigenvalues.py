import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch

from nsc.models.eigenvalues import eigenvalues_on


def test_eigenvalues_fall_to_the_cpu_where_the_gpu_is_not_cuda(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    np.testing.assert_allclose(eigenvalues_on("cuda")(np.diag([2.0, 1.0])[None]), [[1, 2]])


def test_the_solver_gets_bounded_batches_from_one_thread_at_a_time(monkeypatch):
    solve, running, calls = torch.linalg.eigvalsh, [], []

    def watched(matrices):
        running.append(1)
        time.sleep(0.005)
        calls.append((len(matrices), len(running)))
        running.pop()
        return solve(matrices)

    monkeypatch.setattr(torch.linalg, "eigvalsh", watched)
    matrices = np.random.default_rng(0).normal(size=(4, 2500, 2, 2))
    matrices += matrices.mT
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda batch: eigenvalues_on("cpu")(batch), matrices))
    np.testing.assert_allclose(found, np.linalg.eigvalsh(matrices), atol=1e-12)
    assert np.max(calls, axis=0).tolist() == [1024, 1]

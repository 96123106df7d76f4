import numpy as np
import pytest

TREE = {"a": "b c", "b": "d e", "c": "f g"}


@pytest.fixture
def planted(tmp_path, monkeypatch, tmp_path_factory):
    """Overrides for activations with a planted tree, so that a sweep needs no model."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    bases = {leaf: rng.normal(size=(2, 16)) for leaf in "defg"}
    for parent in "cba":
        bases[parent] = np.vstack([bases[child] for child in TREE[parent].split()])
    np.savez("states.npz", **{t: rng.normal(size=(40, len(b))) @ b for t, b in bases.items()})
    arcs = [f"{parent}>{child}" for parent in TREE for child in TREE[parent].split()]
    (tmp_path / "gold.txt").write_text("\n".join(arcs))
    store = tmp_path_factory.getbasetemp() / "sweep-runs"
    return ["states.path=states.npz", "gold.file=gold.txt", f"tracking.uri={store}"]

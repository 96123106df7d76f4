import tempfile

import pytest

from nsc.models.engines.pool import private


@pytest.fixture(scope="module")
def ray():
    """Ray, with its files in a folder of its own and no cluster of the user's in sight."""
    ray = pytest.importorskip("ray", reason="the ray extra is not installed")
    # A socket's path is limited to about 100 characters, which pytest's folders exceed.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("RAY_TMPDIR", folder)
        patch.delenv("RAY_ADDRESS", raising=False)
        yield ray
        ray.shutdown()


@pytest.fixture(scope="module")
def cluster(ray):
    """A head that runs no task, and two worker nodes of one core, all on loopback."""
    from ray.cluster_utils import Cluster

    quick = {"health_check_period_ms": 1000, "health_check_initial_delay_ms": 0}
    head = {"num_cpus": 0, "include_dashboard": False, "_system_config": quick}
    with private():
        cluster = Cluster(initialize_head=True, head_node_args=head, enable_token_auth=False)
        try:
            cluster.add_node()
            cluster.add_node()
            yield cluster
        finally:
            ray.shutdown()
            cluster.shutdown()

"""Studies on a real Ray head and two workers, all of which stay on loopback."""

import io
import json
import os
import secrets
import signal
import socket
import sys
import tarfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

WORLD = '''
import os, time
from pathlib import Path

import gymnasium
import payroll


class Coin(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)

    def __init__(self):
        self.pay, self.steps = payroll.pay(), 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left, self.side = 5, int(self.np_random.integers(2))
        return self.side, {}

    def step(self, action):
        self.steps += 1
        if self.steps == 100 and (log := os.environ.get("WORKERS_LOG")):
            report(Path(log))
        reward = self.pay * (action == self.side) + self.np_random.random()
        self.left, self.side = self.left - 1, int(self.np_random.integers(2))
        return self.side, reward, self.left == 0, False, {}


def report(log):
    """Say where this trial runs. If there is a trap, the third trial hangs in it."""
    import ray

    node = ray.get_runtime_context().get_node_id()
    with (log / "trials").open("a") as trials:
        print(node, __file__, payroll.__file__, os.getcwd(), file=trials)
    if len((log / "trials").read_text().splitlines()) > 2:
        try:
            (log / "trap").rename(log / f"caught-{node}")
        except FileNotFoundError:
            return
        time.sleep(600)
'''


@pytest.fixture(scope="module")
def cluster():
    with TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        # Ray reads these as it loads. Without the first, it finds its own address by opening a
        # socket towards a public one, and listens on every interface.
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_AUTH_MODE", "token")
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
        patch.setenv("RAY_TMPDIR", folder)
        import ray
        from ray._private.node import Node
        from ray.cluster_utils import Cluster

        assert not ray._private.ray_constants.ENABLE_RAY_CLUSTER
        # Even with the dashboard and usage statistics off, this server asks for cloud metadata
        # and reports that statistics are off. Tasks do not need it.
        patch.setattr(Node, "start_api_server", lambda *_, **__: None)
        nodes = Cluster(shutdown_at_exit=True)
        try:
            shared = {"node_ip_address": "127.0.0.1", "resources": {"TPU": 0}}
            nodes.add_node(num_cpus=0, include_dashboard=False, no_monitor=True, **shared)
            for _ in range(2):
                nodes.add_node(num_cpus=1, env_vars={"WORKERS_LOG": folder}, **shared)
            nodes.log = Path(folder)
            yield nodes
        finally:
            nodes.shutdown()


@pytest.fixture
def compare(cli, tmp_path, monkeypatch):
    """A comparison of files in three folders, which import a module and read data."""
    for folder in ("sims", "elsewhere", "project/data"):
        Path(folder).mkdir(parents=True)
    Path("sims/coin.py").write_text(WORLD)
    Path("sims/payroll.py").write_text("def pay():\n    return float(open('data/pay').read())\n")
    Path("elsewhere/hint.py").write_text("def heads(obs):\n    return 1 if obs else None\n")
    Path("project/data/pay").write_text("3")
    Path("project/tails.advice").write_text("IF obs == 0 THEN 0 END")
    monkeypatch.chdir("project")
    monkeypatch.syspath_prepend(tmp_path / "sims")
    monkeypatch.delitem(sys.modules, "payroll", raising=False)
    advice = f"--advice tails.advice --advice {tmp_path}/elsewhere/hint.py:heads"
    return f"compare ../sims/coin.py:Coin {advice} --seeds 4 --steps 150 --episodes 3 --json"


def results(folder):
    return {file.name: json.loads(file.read_bytes()) for file in Path(folder, "trials").iterdir()}


def test_a_paper_comes_out_as_it_does_here(cluster, cli):
    line = "reproduce ratle --quick --only table3 --json"
    here = cli(f"{line} --workers 1 --out here").json
    handler = signal.getsignal(signal.SIGTERM)
    there = cli(f"{line} --cluster {cluster.address} --out there").json
    assert there["experiments"] == here["experiments"]
    assert signal.getsignal(signal.SIGTERM) is handler


def test_data_that_was_not_sent_is_not_there(cluster, cli, compare):
    error = cli(f"{compare} --cluster {cluster.address} --workers 1", status=1).err
    assert "data/pay" in error
    assert "--send" in error


def test_a_comparison_loses_a_worker_and_no_seed(cluster, cli, compare, tmp_path):
    def kill_the_worker_that_is_caught():
        deadline = time.monotonic() + 300
        while not (caught := list(cluster.log.glob("caught-*"))):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        (node,) = (n for n in cluster.worker_nodes if caught[0].name.endswith(n.node_id))
        cluster.remove_node(node, allow_graceful=False)

    here = cli(f"{compare} --workers 1 --out here").json
    (cluster.log / "trap").touch()
    with ThreadPoolExecutor() as threads:
        killing = threads.submit(kill_the_worker_that_is_caught)
        there = cli(f"{compare} --cluster {cluster.address} --send data --out there").json
        killing.result()

    assert there | {"plot": ""} == here | {"plot": ""}
    assert results("there") == results("here")
    assert len(results("there")) == 8
    trials = [line.split() for line in (cluster.log / "trials").read_text().splitlines()]
    assert len(trials) == 8 + 1
    assert len({node for node, *_ in trials}) == 2
    paths = [Path(os.path.normpath(path)) for _, *paths in trials for path in paths]
    assert not any(path.is_relative_to(tmp_path) for path in paths)
    homes = {(node, home) for node, *_, home in trials}
    assert len({home for _, home in homes}) == len(homes)
    assert sum(Path(home).exists() for _, home in homes) <= 1  # the killed worker's


def test_a_linked_module_is_packed_where_it_was_imported(cli, compare, tmp_path):
    from tutelage.studies.cluster import _pack

    link = tmp_path / "sims/payroll.py"
    link.symlink_to(link.rename(tmp_path / "shared.py"))
    import payroll  # noqa: F401

    parcel, place = _pack(str, [tmp_path / "sims/coin.py"]), link.relative_to(link.anchor)
    with tarfile.open(fileobj=io.BytesIO(parcel.files)) as tar:
        assert tar.extractfile(str(place)).read() == link.read_bytes()
    assert place.parent in parcel.import_paths


def test_too_much_to_send(cli, compare):
    with Path("data/large").open("wb") as sparse:
        sparse.truncate(501 * 10**6)
    error = cli(f"{compare} --cluster 127.0.0.1:1 --send data", status=2).err
    assert "data/large" in error
    assert "500 MB" in error


def test_an_address_where_no_cluster_is(cluster, cli, compare):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        assert "refused" in cli(f"{compare} --cluster {address}", status=2).err
    assert "HOST:PORT" in cli(f"{compare} --cluster 127.0.0.1", status=2).err


def test_without_the_extra(cli, compare, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert '".[cluster]"' in cli(f"{compare} --cluster 127.0.0.1", status=2).err

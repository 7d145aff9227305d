"""What the methods send on 64 simulated ranks. The layer is built alone, with nothing but MPI."""

import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from bench import simgrid

pytestmark = pytest.mark.long

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="module")
def sent(juml, tmp_path_factory):
    """For each method, the messages as (sender, receiver, bytes, count)."""
    if not shutil.which("smpicc"):
        pytest.skip("SimGrid is not installed")
    program = tmp_path_factory.mktemp("layer") / "sender"
    sources = [ROOT / "tests/comm/sender.c", *ROOT.glob("src/base/*.c"), *ROOT.glob("src/comm/*.c")]
    sources += ROOT.glob("src/comm/*/*.c")
    flags = ["-D_GNU_SOURCE", "-DJUML_SIMULATED", f"-I{ROOT}/include", f"-I{ROOT}/src", "-Wl,-Bsymbolic"]
    juml.run(["smpicc", *flags, *sources, "-o", program])

    def run(platform, placement, collective, size, *methods):
        lines = simgrid.run(program, platform, placement, collective, size, *methods).splitlines()
        rows = [json.loads(line) for line in lines]
        return {method: [row[1:] for row in rows if row[0] == method] for method in methods}

    return run


def test_the_messages_and_blocks_of_an_all_to_all(sent):
    expected = {"direct": (63, 63), "grid_2d": (14, 112), "grid_3d": (9, 144), "hypercube": (6, 192)}
    machine, block, label = simgrid.fat_tree(4, 4, cores=4), 24, 8
    for method, rows in sent(machine, machine.block(64), "alltoall", block, *expected).items():
        messages, volume = Counter(), Counter()
        for sender, _, size, count in rows:
            messages[sender] += count
            volume[sender] += size
        each = block if method == "direct" else block + label
        assert [(messages[rank], volume[rank] / each) for rank in range(64)] == [expected[method]] * 64


def test_a_hierarchical_broadcast_enters_each_host_once_whatever_the_order_of_ranks(sent):
    machine, size = simgrid.fat_tree(3, 4, cores=6), 9000
    hosts = np.random.default_rng(0).permutation(machine.block(64)).tolist()
    schemes = ["binomial", "binary", "pipeline", "scatter_doubling", "scatter_ring"]
    found = sent(machine, hosts, "broadcast", size, *(f"hierarchical_{scheme}" for scheme in schemes))
    for rows in found.values():
        assert sum(size for a, b, size, _ in rows if hosts[a] != hosts[b]) == (len(set(hosts)) - 1) * size
        assert sum(row[2] for row in rows) == 63 * size


def test_a_broadcast_finds_the_clusters_and_goes_around_a_slow_link(sent):
    near, far = simgrid.Link(1e9, 1e-4), simgrid.Link(1e7, 5e-2)
    machine = simgrid.clusters([3, 4, 2], {(0, 1): near, (1, 2): near, (0, 2): far}, cores=2)
    cluster = [0] * 6 + [1] * 8 + [2] * 4
    rows = sent(machine, machine.block(18), "broadcast", 50_000, "clusters")["clusters"]
    crossings = [(cluster[a], cluster[b], size) for a, b, size, _ in rows if cluster[a] != cluster[b]]
    assert sorted(crossings) == [(0, 1, 50_000), (1, 2, 50_000)]

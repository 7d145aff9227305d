"""Measures `juml map`: its placements beside Scotch's own, its time, and its gain under SimGrid.

python -m bench.mapping [stencils] [scotch] [large] [halo] [dbscan]
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
from numpy.typing import NDArray
from scipy import sparse, spatial

from bench import process, simgrid

JUML = os.environ.get("JUML", str(process.ROOT / "build/bin/juml"))
MOST_HOPS_PER_BYTE = 1.1
MOST_SECONDS, MOST_BYTES = 10, 500e6
LEAST_HALO_GAIN = 2

Numbers = NDArray[np.int64]


def juml_map(*flags: object) -> tuple[dict[str, Any], process.Finished]:
    finished = process.run(JUML, "map", "--json", *flags, threads=1)
    return json.loads(finished.stdout), finished


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


# --- Irregular traffic: pairs of ranks in random order, and their bytes ---


def triangulation(ranks: int, random: np.random.Generator) -> tuple[Numbers, Numbers]:
    corners = spatial.Delaunay(random.random((ranks, 2))).simplices
    pairs = np.unique(np.sort(np.vstack([corners[:, :2], corners[:, 1:], corners[:, ::2]])), axis=0)
    return pairs, random.integers(1, 100, len(pairs))


def nearest_in_space(ranks: int, random: np.random.Generator) -> tuple[Numbers, Numbers]:
    points = random.normal(size=(ranks, 3))
    others = spatial.KDTree(points).query(points, 7)[1][:, 1:]
    pairs = np.column_stack([np.repeat(np.arange(ranks), 6), others.ravel()])
    return pairs, np.ceil(random.lognormal(2, 1, len(pairs))).astype(np.int64)


def hubs(ranks: int, random: np.random.Generator) -> tuple[Numbers, Numbers]:
    """Each newcomer talks to two ranks, chosen by how many partners they have."""
    pairs = [(0, 1)]
    for rank in range(2, ranks):
        pairs += [(rank, pairs[random.integers(len(pairs))][random.integers(2)]) for _ in range(2)]
    return random.permutation(ranks)[np.array(pairs)], np.ones(len(pairs), np.int64)


def at_random(ranks: int, random: np.random.Generator) -> tuple[Numbers, Numbers]:
    return random.integers(ranks, size=(3 * ranks, 2)), random.integers(1, 10, 3 * ranks)


GRAPHS = {"triangulation": triangulation, "nearest": nearest_in_space, "hubs": hubs, "random": at_random}


def make_traffic(graph: str, ranks: int, path: Path) -> Any:
    """Saves the matrix, and returns the bytes between each two ranks, in both directions together."""
    pairs, sent = GRAPHS[graph](ranks, np.random.default_rng(ranks))
    apart = pairs[:, 0] != pairs[:, 1]
    matrix = sparse.coo_array((sent[apart], pairs[apart].T), shape=(ranks, ranks)).tocsr()
    scipy.io.mmwrite(path, matrix)
    return (matrix + matrix.T).tocsr()


# --- Scotch ---


@dataclass(frozen=True)
class Network:
    kind: str
    sides: tuple[int, ...]  # from the fastest
    cores: int = 1

    def flags(self) -> list[object]:
        sides = self.sides if self.kind == "fattree" else self.sides[::-1]
        size = len(sides) if self.kind == "hypercube" else "x".join(map(str, sides))
        return ["--topology", f"{self.kind}:{size}", "--cores", self.cores]

    def for_scotch(self) -> str:
        if self.kind == "fattree":
            return f"tleaf {len(self.sides)} " + " ".join(f"{side} 2" for side in self.sides[::-1])
        if self.kind == "hypercube":
            return f"hcub {len(self.sides)}"
        return f"{self.kind}{len(self.sides)}D " + " ".join(map(str, self.sides))

    def distances(self, a: Numbers, b: Numbers) -> Numbers:
        sides = np.array(self.sides)[:, None]
        here, there = (np.array(np.unravel_index(x, self.sides, order="F")) for x in (a, b))
        gaps = np.abs(here - there)
        if self.kind == "fattree":
            return np.asarray((2 * (gaps > 0) * np.arange(1, len(sides) + 1)[:, None]).max(0))
        return np.asarray((np.minimum(gaps, sides - gaps) if self.kind == "torus" else gaps).sum(0))

    @property
    def slots(self) -> int:
        return int(np.prod(self.sides)) * self.cores


def hop_bytes(network: Network, both_ways: Any, placement: Numbers) -> int:
    edges = both_ways.tocoo()
    return int(edges.data @ network.distances(placement[edges.row], placement[edges.col])) // 2


def scotch_map(network: Network, both_ways: Any, folder: Path, *flags: str) -> Numbers:
    lines = ["0", f"{network.slots} {both_ways.nnz}", "0 010"]
    for first, end in zip(both_ways.indptr, both_ways.indptr[1:], strict=False):
        arcs = np.column_stack([both_ways.data[first:end], both_ways.indices[first:end]])
        lines.append(" ".join(map(str, [end - first, *arcs.ravel()])))
    (folder / "graph").write_text("\n".join(lines) + "\n")
    (folder / "target").write_text(network.for_scotch() + "\n")
    subprocess.run(["scotch_gmap", "-Cd", *flags, "graph", "target", "map"], cwd=folder, check=True)
    rows = np.loadtxt(folder / "map", np.int64, skiprows=1)
    return np.asarray(rows[np.argsort(rows[:, 0]), 1])


def made_valid(network: Network, both_ways: Any, placement: Numbers) -> Numbers:
    """Scotch may overfill a host. Its quietest ranks then go to the free slots that cost least."""
    placement = placement.copy()
    room = network.cores - np.bincount(placement, minlength=network.slots // network.cores)
    for rank in np.argsort(both_ways.sum(1), kind="stable"):
        if room[placement[rank]] >= 0:
            continue
        row, free = both_ways[[rank]], np.flatnonzero(room > 0)
        costs = [
            row.data @ network.distances(np.full(row.nnz, host), placement[row.indices]) for host in free
        ]
        room[placement[rank]] += 1
        placement[rank] = free[np.argmin(costs)]
        room[placement[rank]] -= 1
    return placement


def race_scotch(graph: str, network: Network, folder: Path) -> process.Finished:
    """Scotch gets the better of its default and its best strategy."""
    both_ways = make_traffic(graph, network.slots, folder / "traffic.mtx")
    ours, finished = juml_map(*network.flags(), "--traffic", folder / "traffic.mtx")
    if ours["hop_bytes"] != hop_bytes(network, both_ways, np.array(ours["placement"])):
        raise process.CommandError("juml's hop-bytes are not those of its placement")
    given = [scotch_map(network, both_ways, folder, *flags) for flags in ([], ["-cq", "-b0"])]
    valid = [made_valid(network, both_ways, placement) for placement in given]
    ratio, unfair = (
        ours["hop_bytes"] / min(hop_bytes(network, both_ways, each) for each in theirs)
        for theirs in (valid, given)
    )
    print(
        f"{graph:14}{network.flags()[1]:18} x{network.cores:<3}{ratio:6.3f} of Scotch's hop-bytes"
        f" ({unfair:.3f} if it may overfill hosts)  {verdict(ratio <= 1)}"
        f"  {finished.seconds:4.1f} s  {finished.peak_bytes / 1e6:3.0f} MB",
        flush=True,
    )
    return finished


# --- The parts ---


def stencils(_: Path) -> None:
    for traffic, topology in [
        ("12x12", "mesh:12x12"),
        ("16x32", "torus:8x8x8"),
        ("128x128", "torus:32x32x16"),
        ("16x16:periodic", "hypercube:8"),
        ("8x8x8", "mesh:8x8x8"),
        ("32x32x16:periodic", "torus:16x32x32"),
    ]:
        found, _finished = juml_map("--topology", topology, "--traffic", f"stencil:{traffic}:shuffled")
        before, after = found["hops_per_byte_before"], found["hops_per_byte"]
        print(
            f"{traffic:18} on {topology:15}{before:6.2f} to {after:.3f} hops per byte "
            f" {verdict(after <= MOST_HOPS_PER_BYTE)}"
        )


def scotch(folder: Path) -> None:
    for network in [
        Network("mesh", (12, 12)),
        Network("torus", (8, 8, 8)),
        Network("hypercube", (2,) * 8),
        Network("fattree", (8, 8, 4)),
        Network("torus", (4, 4, 4), cores=16),
        Network("fattree", (8, 8), cores=16),
    ]:
        for graph in GRAPHS:
            race_scotch(graph, network, folder)


def large(folder: Path) -> None:
    networks = [
        Network("torus", (32, 32, 16)),
        Network("fattree", (32, 32, 16)),
        Network("torus", (8, 8, 8), 32),
    ]
    runs = [race_scotch(graph, network, folder) for network in networks for graph in GRAPHS]
    seconds, peak = max(run.seconds for run in runs), max(run.peak_bytes for run in runs)
    is_met = seconds < MOST_SECONDS and peak < MOST_BYTES
    print(f"16,384 ranks: at most {seconds:.1f} s and {peak / 1e6:.0f} MB  {verdict(is_met)}")


PLATFORMS = {
    "torus:4x4x4": simgrid.torus(4, 4, 4),
    "torus:8x8": simgrid.torus(8, 8),
    "fattree:16x8/1x4": simgrid.fat_tree(leaves=8, hosts_per_leaf=16, spines=4),
    "fattree:8x8/1x2": simgrid.fat_tree(leaves=8, hosts_per_leaf=8, spines=2),
    "fattree:8x8": simgrid.fat_tree(leaves=8, hosts_per_leaf=8),
}


def halo(_: Path) -> None:
    """Halos of 256 KiB, placed by the command and by the library's call."""
    for topology, sides in [
        ("torus:4x4x4", "4x4x4"),
        ("torus:8x8", "8x8"),
        ("fattree:8x8/1x2", "8x8"),
        ("fattree:16x8/1x4", "8x4x4"),
        ("fattree:8x8", "8x8"),
    ]:
        platform, traffic = PLATFORMS[topology], f"stencil:{sides}:periodic:shuffled"
        given = platform.block(platform.hosts)
        mapped = juml_map("--topology", topology, "--traffic", traffic)[0]["placement"]
        before, after, reordered = (
            1e6 * float(simgrid.run("halo", platform, placement, traffic, 1 << 18, *more))
            for placement, more in [(given, []), (mapped, []), (given, [topology])]
        )
        print(
            f"{sides:6} on {topology:18} simulated: {before:5.0f} us shuffled, {after:4.0f} mapped,"
            f" {reordered:4.0f} reordered: {before / after:.2f}x"
            f"  {verdict(before >= LEAST_HALO_GAIN * after)}",
            flush=True,
        )


def dbscan(_: Path) -> None:
    """The time of its messages alone, with the ranks on the hosts in random order."""
    ethernet = simgrid.Link(1.25e8, 2e-6)
    for topology, link, platform in [
        ("torus:4x4x4", "EDR", PLATFORMS["torus:4x4x4"]),
        ("fattree:8x8/1x2", "EDR", PLATFORMS["fattree:8x8/1x2"]),
        ("torus:4x4x4", "1 Gbit/s", simgrid.torus(4, 4, 4, link=ethernet)),
        ("fattree:8x8/1x2", "1 Gbit/s", simgrid.fat_tree(8, 8, spines=2, link=ethernet)),
    ]:
        placement = np.random.default_rng(0).permutation(platform.hosts).tolist()
        (before, plain), (after, mapped) = (
            simgrid.run(
                "regions", platform, placement, 40000, 0.04, environment={"JUML_TOPOLOGY": known}
            ).split()
            for known in ("", topology)
        )
        print(
            f"dbscan on {topology:16}{link:9} simulated: {1e3 * float(before):.2f} ms, and "
            f"{1e3 * float(after):.2f} with the topology; the same digest  {verdict(plain == mapped)}",
            flush=True,
        )


PARTS: dict[str, Callable[[Path], None]] = {
    part.__name__: part for part in (stencils, scotch, large, halo, dbscan)
}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or PARTS:
            PARTS[name](Path(scratch))

"""Runs the programs of bench/simulated on machines that SimGrid simulates.

    platform = fat_tree(leaves=4, hosts_per_leaf=16, cores=4)
    output = run("pingpong", platform, platform.cyclic(256))

Links are InfiniBand EDR unless told otherwise: 100 Gbit/s, and 1 us from rank to rank through one switch.
"""

import functools
import math
import os
import shlex
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.process import ROOT, CommandError


@dataclass(frozen=True)
class Link:
    bytes_per_second: float
    seconds: float


EDR = Link(12.5e9, 0.3e-6)  # one cable, in each direction
MEMORY = Link(20e9, 0.1e-6)  # between the ranks of a host
WIDE_AREA = Link(1.25e9, 1e-3)
OVERHEAD = 0.2e-6  # seconds that a short message takes of its sender, and of its receiver

SETTINGS = {
    # SimGrid's own corrections were fitted to TCP over Ethernet; a link here gives what it states.
    "smpi/bw-factor": "0:1",
    "smpi/lat-factor": "0:1",
    "network/crosstraffic": 0,
    "network/TCP-gamma": 1e12,
    **{f"smpi/{call}": f"0:{OVERHEAD}:0" for call in ("os", "ois", "or")},
    # A poll that finds nothing would cost 100 us.
    "smpi/test": OVERHEAD,
    "smpi/iprobe": OVERHEAD,
    # A simulated core is as fast as a real one here.
    "smpi/host-speed": "1Gf",
}


@dataclass(frozen=True)
class Platform:
    """Hosts n0, n1, ... A placement lists the host of each rank; any such list will do."""

    xml: str
    hosts: int
    cores: int

    def block(self, ranks: int) -> list[int]:
        return [rank // self.cores for rank in range(ranks)]

    def cyclic(self, ranks: int) -> list[int]:
        """Over the hosts that block() would use."""
        return [rank % math.ceil(ranks / self.cores) for rank in range(ranks)]


def cluster(hosts: range, cores: int, link: Link, shape: str = "") -> str:
    return (
        f'<cluster id="c{hosts[0]}" router_id="r{hosts[0]}" prefix="n" suffix=""'
        f' radical="{hosts[0]}-{hosts[-1]}" core="{cores}" speed="1Gf" sharing_policy="SPLITDUPLEX"'
        f' bw="{link.bytes_per_second}Bps" lat="{link.seconds}s"'
        f' loopback_bw="{MEMORY.bytes_per_second}Bps" loopback_lat="{MEMORY.seconds}s" {shape}/>'
    )


def shaped(topology: str, parameters: str, hosts: int, cores: int, link: Link) -> Platform:
    shape = f'topology="{topology}" topo_parameters="{parameters}"'
    return Platform(cluster(range(hosts), cores, link, shape), hosts, cores)


def fat_tree(leaves: int, hosts_per_leaf: int, spines: int = 0, cores: int = 1, link: Link = EDR) -> Platform:
    """Two levels of switches. Without `spines` there are enough that the tree does not block."""
    parameters = f"2;{hosts_per_leaf},{leaves};1,{spines or hosts_per_leaf};1,1"
    return shaped("FAT_TREE", parameters, leaves * hosts_per_leaf, cores, link)


def torus(*sides: int, cores: int = 1, link: Link = EDR) -> Platform:
    """The first side runs fastest through the hosts' numbers."""
    return shaped("TORUS", ",".join(map(str, sides)), math.prod(sides), cores, link)


def dragonfly(
    groups: int, chassis: int, routers: int, hosts: int, cores: int = 1, link: Link = EDR
) -> Platform:
    """Each number counts what one of the level above holds."""
    if routers < groups:
        raise ValueError("SimGrid needs a router in each chassis for each group")
    parameters = f"{groups},1;{chassis},1;{routers},1;{hosts}"
    return shaped("DRAGONFLY", parameters, groups * chassis * routers * hosts, cores, link)


def clusters(
    sizes: Sequence[int],
    between: Link | Mapping[tuple[int, int], Link] = WIDE_AREA,
    cores: int = 1,
    link: Link = EDR,
) -> Platform:
    """Clusters of one switch, with a slow link for each pair (a, b) of them, a < b."""
    firsts = [sum(sizes[:index]) for index in range(len(sizes))]
    zones = [
        cluster(range(first, first + size), cores, link) for first, size in zip(firsts, sizes, strict=True)
    ]
    links, routes = [], []
    for b, there in enumerate(firsts):
        for a, here in enumerate(firsts[:b]):
            slow = between if isinstance(between, Link) else between[a, b]
            links.append(
                f'<link id="w{a}-{b}" bandwidth="{slow.bytes_per_second}Bps" latency="{slow.seconds}s"'
                ' sharing_policy="SPLITDUPLEX"/>'
            )
            routes.append(
                f'<zoneRoute src="c{here}" dst="c{there}" gw_src="r{here}" gw_dst="r{there}">'
                f'<link_ctn id="w{a}-{b}" direction="UP"/></zoneRoute>'
            )
    return Platform("\n".join(zones + links + routes), sum(sizes), cores)


def check_output(*words: object, environment: Mapping[str, str] | None = None) -> str:
    command = [str(word) for word in words]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise CommandError(f"{shlex.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


@functools.cache
def build(program: str) -> Path:
    check_output("cmake", "--preset", "simulate")
    check_output("cmake", "--build", "--preset", "simulate", "--target", program)
    return ROOT / "build-simulate" / "bin" / program


def run(
    program: str | Path,
    platform: Platform,
    placement: Sequence[int],
    *arguments: object,
    selector: str = "ompi",
    computation: bool = False,
    settings: Mapping[str, object] | None = None,
    environment: Mapping[str, str] | None = None,
) -> str:
    """What a program prints: one of bench/simulated, or one at a path. smpirun splits arguments at spaces.

    MPI's collectives are chosen as the library named by `selector` would. With `computation`, the CPU time
    between MPI calls counts; without, only messages take time and every run gives the same figures.
    """
    chosen = {"smpi/coll-selector": selector, "smpi/simulate-computation": "yes" if computation else "no"}
    if len(placement).bit_count() > 1:  # SimGrid's pairwise exchange takes only powers of two
        chosen["smpi/alltoallv"] = "ring"
    options = [f"--cfg={name}:{value}" for name, value in {**SETTINGS, **chosen, **(settings or {})}.items()]
    with tempfile.TemporaryDirectory() as folder:
        xml, hosts = Path(folder, "platform.xml"), Path(folder, "hosts")
        xml.write_text(
            '<?xml version="1.0"?>\n<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">\n'
            f'<platform version="4.1"><zone id="all" routing="Full">\n{platform.xml}\n</zone></platform>\n'
        )
        hosts.write_text("".join(f"n{host}\n" for host in placement))
        return check_output(
            *("smpirun", "-np", len(placement), "-platform", xml, "-hostfile", hosts),
            *(
                *options,
                "--log=root.thres:error",
                program if isinstance(program, Path) else build(program),
                *arguments,
            ),
            environment={**os.environ, "OMP_NUM_THREADS": "1", "TMPDIR": folder, **(environment or {})},
        )

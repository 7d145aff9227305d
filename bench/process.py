"""Runs a command, and measures it and the rest of the machine meanwhile."""

import mmap
import os
import resource
import shlex
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


class CommandError(Exception):
    pass


@dataclass(frozen=True)
class Finished:
    stdout: str
    seconds: float
    peak_bytes: int
    other_cores: float  # the CPU that other processes used


def others_cpu_seconds() -> float:
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (user + nice + system) / os.sysconf("SC_CLK_TCK") - children.ru_utime - children.ru_stime


def warm_memory(size: int) -> None:
    """A virtual machine may hand idle pages back to its host, which makes their next touch very slow."""
    with mmap.mmap(-1, size + size // 2, mmap.MAP_PRIVATE) as pages:
        pages.madvise(mmap.MADV_HUGEPAGE)
        for start in range(0, len(pages), mmap.PAGESIZE):
            pages[start] = 1


def run(*words: object, threads: int) -> Finished:
    """GNU time takes the peak, because a child of this process would inherit this process's peak."""
    command = [str(word) for word in words]
    pools = {f"{pool}_NUM_THREADS": str(threads) for pool in ("OMP", "OPENBLAS", "MKL", "PARLAY")}
    others, start = others_cpu_seconds(), time.perf_counter()
    done = subprocess.run(
        ["time", "--format", "\n%M", *command],
        env=os.environ | pools,
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=False,
    )
    seconds = time.perf_counter() - start
    complaint, _, kilobytes = done.stderr.rstrip().rpartition("\n")
    if done.returncode != 0:
        raise CommandError(f"{shlex.join(command)} failed:\n{complaint}")
    return Finished(
        done.stdout, seconds, int(kilobytes) * 1024, max(0, others_cpu_seconds() - others) / seconds
    )

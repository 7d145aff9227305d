"""The figures of a race, and the table of all beside their targets."""

import math
from dataclasses import dataclass

from bench import binding, streaming
from bench.races import Entry, Race

MB = 1e6
START_UP_SECONDS = 0.15
BUSY_CORES = 0.25


@dataclass(frozen=True)
class Result:
    race: Race
    juml: Entry
    peer: Entry
    data_bytes: int
    floor: float | None  # seconds

    @property
    def ratio(self) -> float:
        return self.peer.best.seconds / self.juml.best.seconds

    @property
    def memory_limit(self) -> float:
        return self.race.memory_limit(self.data_bytes, self.peer.peak_bytes)

    @property
    def verdict(self) -> str:
        job = self.race.job
        is_unknown = job.is_exact and math.isnan(self.juml.loss)
        most_loss = 0 if job.is_exact else self.peer.loss * (1 + job.tolerance)
        met = {
            "speed": self.ratio >= self.race.target,
            "quality": self.juml.loss <= most_loss or is_unknown,
            "memory": self.juml.peak_bytes <= self.memory_limit,
        }
        misses = ", ".join(aim for aim, is_met in met.items() if not is_met)
        return (f"MISSED {misses}" if misses else "met") + ("; answer unchecked" if is_unknown else "")


def print_entries(race: Race, entries: list[Entry]) -> None:
    print(race.name)
    for entry in entries:
        seconds = " ".join(f"{run.seconds:.3f}" for run in entry.runs)
        others = entry.best.finished.other_cores
        warning = f"  (other processes kept {others:.1f} cores busy)" if others > BUSY_CORES else ""
        print(f"  {entry.name:<60} loss {entry.loss:<10.6g} seconds {seconds}{warning}", flush=True)


def cells(result: Result) -> list[str]:
    return [
        result.race.name,
        f"{result.juml.best.seconds:.3f}",
        f"{result.peer.best.seconds:.3f}",
        f"{result.ratio:.1f}x",
        f"{result.race.target:g}x",
        f"{result.juml.peak_bytes / MB:.0f}",
        f"{result.memory_limit / MB:.0f}",
        f"{result.floor / result.juml.best.seconds:.0%}" if result.floor else "",
        result.verdict,
        result.peer.name,
    ]


def print_table(results: list[Result]) -> None:
    """As Markdown."""
    header = [
        "race",
        "juml s",
        "peer s",
        "ratio",
        "target",
        "peak MB",
        "limit MB",
        "floor",
        "verdict",
        "peer",
    ]
    rows = [header, *map(cells, results)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    for row in rows:
        print("|", " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)), "|")


def print_binding(fit: str, in_python: float, in_c: float) -> None:
    verdict = "met" if in_python <= binding.MOST_SLOWDOWN * in_c else "MISSED"
    print(
        f"{binding.NAME}, {fit}: {in_python / in_c:.3f} times as long as in C "
        f"({in_python:.4f} s, {in_c:.4f} s), target {binding.MOST_SLOWDOWN}: {verdict}"
    )


def print_streaming(outcome: streaming.Outcome) -> None:
    streamed, in_memory = outcome.streamed, outcome.in_memory
    print(
        f"{streaming.NAME}, {outcome.workload}: {outcome.slowdown:.2f} times as long as in memory without "
        f"pruning ({streamed.seconds:.2f} s, {in_memory.seconds:.2f} s), target {streaming.MOST_SLOWDOWN}; "
        f"peak {streamed.peak_bytes / MB:.0f} MB, limit {outcome.limit / MB:.0f} MB: {outcome.verdict}"
    )


def print_start_up(seconds: float) -> None:
    verdict = "met" if seconds < START_UP_SECONDS else "MISSED"
    print(f"start-up (median of whole fits on iris): {seconds:.3f} s, target {START_UP_SECONDS} s: {verdict}")

"""The figures of a race, and the table of all beside their targets."""

from dataclasses import dataclass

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

    @property
    def ratio(self) -> float:
        return self.peer.best.seconds / self.juml.best.seconds

    @property
    def peak_bytes(self) -> int:
        return max(run.finished.peak_bytes for run in self.juml.runs)

    @property
    def memory_limit(self) -> float:
        return 1.5 * self.data_bytes + 60 * MB

    @property
    def misses(self) -> list[str]:
        met = {
            "speed": self.ratio >= self.race.target,
            "quality": self.juml.loss <= self.peer.loss * (1 + self.race.job.tolerance),
            "memory": self.peak_bytes <= self.memory_limit,
        }
        return [aim for aim, is_met in met.items() if not is_met]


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
        f"{result.peak_bytes / MB:.0f}",
        f"{result.memory_limit / MB:.0f}",
        "MISSED " + ", ".join(result.misses) if result.misses else "met",
        result.peer.name,
    ]


def print_table(results: list[Result]) -> None:
    """As Markdown."""
    header = ["race", "juml s", "peer s", "ratio", "target", "peak MB", "limit MB", "verdict", "fastest peer"]
    rows = [header, *map(cells, results)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    for row in rows:
        print("|", " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)), "|")


def print_start_up(seconds: float) -> None:
    verdict = "met" if seconds < START_UP_SECONDS else "MISSED"
    print(f"start-up (median of whole fits on iris): {seconds:.3f} s, target {START_UP_SECONDS} s: {verdict}")

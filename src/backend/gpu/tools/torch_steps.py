"""The steps of juml-gpu-benchmark as one would write them in PyTorch, in float32 and so not exactly.

Usage: torch_steps.py DEVICE ROWS,COLUMNS,POINTS,TABLE_ROWS. Prints each step's name and seconds, or nothing
if PyTorch is not installed. Like juml's, each step ends with its results on the host.
"""

import importlib
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

REPEATS = 7
CANDIDATES = 8
BATCH_CELLS = 1 << 28  # of a matrix of rows by points


def make_steps(torch: Any, device: str, shape: list[int]) -> dict[str, Callable[[], object]]:
    rows, columns, points, table_rows = shape
    torch.manual_seed(0)
    group = torch.randint(points, (rows,), device=device)
    x = 100 * torch.rand(points, columns, device=device)[group] + 27 * torch.rand(
        rows, columns, device=device
    )
    centres = x[torch.randint(rows, (points,), device=device)]
    closest = torch.cdist(x, centres[:1]).square()
    precisions = torch.ones_like(centres)
    batches = x.split(max(BATCH_CELLS // points, 1))

    def add_rows(labels: Any) -> object:
        sums = torch.zeros_like(centres).index_add_(0, labels, x)
        return sums.cpu(), torch.bincount(labels, minlength=points).cpu()

    def iteration() -> object:
        norms = centres.square().sum(1)
        return add_rows(torch.cat([torch.addmm(norms, b, centres.T, alpha=-2).argmin(1) for b in batches]))

    def seeds(count: int) -> object:
        return torch.minimum(torch.cdist(x, centres[:count]).square(), closest).sum(0).cpu()

    def likeliest() -> object:
        linear = centres * precisions
        offsets = -0.5 * (centres * linear).sum(1)
        scores = (
            torch.addmm(offsets, b, linear.T).addmm_(b.square(), precisions.T, alpha=-0.5) for b in batches
        )
        return torch.cat([each.argmax(1) for each in scores]).int().cpu()

    return {
        "extremes": lambda: [each.cpu() for each in torch.aminmax(x, dim=0)],
        "take_seed": lambda: seeds(1),
        "try_seeds": lambda: seeds(CANDIDATES),
        "first_iteration": iteration,
        "add_rows": lambda: add_rows(group),
        "own_distance": lambda: (x - centres[group]).square().sum(1).cpu(),
        "all_distances": lambda: torch.cdist(x[:table_rows], centres).cpu(),
        "likeliest": likeliest,
    }


def median_seconds(step: Callable[[], object]) -> float:
    step()
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> None:
    try:
        torch = importlib.import_module("torch")
    except ModuleNotFoundError:
        return
    for name, step in make_steps(torch, sys.argv[1], [int(size) for size in sys.argv[2].split(",")]).items():
        print(name, median_seconds(step))


if __name__ == "__main__":
    main()

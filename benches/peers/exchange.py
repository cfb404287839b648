"""What the Python peers share: the directory of raw arrays, and the clock."""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse


def common_arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("directory", type=Path)
    for size in ("rows", "cols", "rank"):
        parser.add_argument(size, type=int)
    parser.add_argument("--float", choices=["f32", "f64"], default="f64")
    parser.add_argument(
        "--transform", type=int, help="time the transform of this many rows instead"
    )
    return parser


def read_input(args: argparse.Namespace) -> Any:
    shape = (args.rows, args.cols)
    dtype = np.float32 if args.float == "f32" else np.float64
    (path,) = args.directory.glob("values.*")
    stored = np.float32 if path.suffix == ".f32" else np.float64
    values: NDArray[Any] = np.fromfile(path, stored).astype(dtype, copy=False)
    if not (args.directory / "offsets.i32").exists():
        return values.reshape(shape)
    indices = np.fromfile(args.directory / "indices.i32", np.int32)
    offsets = np.fromfile(args.directory / "offsets.i32", np.int32)
    return sparse.csr_array((values, indices, offsets), shape)


def write(args: argparse.Namespace, name: str, values: Any) -> None:
    np.asarray(values, np.float64).tofile(args.directory / f"{name}.f64")


def timed(job: Callable[[], Any]) -> tuple[float, Any]:
    """Repeats a short job, whose first run mostly pays for imports and threads."""
    times: list[float] = []
    while sum(times) < 0.3:
        began = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - began)
    return statistics.median(times), result


def timed_transform(model: Any, x: Any, rows: int) -> tuple[float, Any]:
    """Fits the first 2,000 rows, and times the transform of the first `rows`."""
    model.fit(x[:2000])
    first = x[:rows]
    return timed(lambda: model.transform(first))

"""What the plotting tools share: perf_tests' JSON, Markdown tables, SVG files and errors."""

import argparse
import json
import math
import re
import statistics
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

Coordinates = tuple[int, ...]

MILLISECONDS = {"ns": 1e-6, "us": 1e-3, "ms": 1.0, "s": 1e3}
# What Google Benchmark appends to a row's name.
SUFFIXES = re.compile(r"(/(manual|real|process)_time|/[a-z_]+:[\d.]+)+$")


class Error(Exception):
    """Ends the program with one line on standard error."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def run_program(main: Callable[[], None]) -> None:
    try:
        main()
    except (Error, OSError) as error:
        sys.exit(f"{Path(sys.argv[0]).name}: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def positive_integers(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"[1-9][0-9]*(,[1-9][0-9]*)*", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not positive integers with commas between them")
    return tuple(map(int, text.split(",")))


def coordinates(text: str) -> Coordinates:
    values = positive_integers(text)
    if len(values) != 4:
        raise argparse.ArgumentTypeError(f"{text!r} is not X,Y,Z,T")
    return values


def commas(values: Iterable[int]) -> str:
    return ",".join(map(str, values))


class Network(NamedTuple):
    latency_us: float
    gb_s: float
    sum_us: float


def network(text: str) -> Network:
    values = [float(value) for value in text.split(",")]
    if len(values) != 3 or not all(0 < value < math.inf for value in values):
        raise argparse.ArgumentTypeError(f"{text!r} is not three positive numbers")
    return Network(*values)


class Traffic(NamedTuple):
    """Of one rank in one call."""
    exchanges: float
    mb: float
    sums: float


@dataclass(frozen=True)
class Run:
    extents: Coordinates
    grid: Coordinates
    ms: dict[str, float]  # by the row's name
    iterations: dict[str, int]  # of the rows that are solves
    traffic: dict[str, Traffic]
    one_of: Coordinates | None  # the grid that a lone rank pretended to be part of
    network: Network | None  # that it waited for

    @property
    def ranks(self) -> int:
        return math.prod(self.grid)


def read_run(path: Path) -> Run:
    """A row's time is the median of its repetitions."""
    samples: dict[str, list[float]] = {}
    iterations: dict[str, int] = {}
    traffic: dict[str, Traffic] = {}
    try:
        content = json.loads(path.read_bytes())
        for row in content["benchmarks"]:
            name = SUFFIXES.sub("", row["run_name"])
            if row.get("error_occurred"):
                raise Error(f"{path}: {name} failed: {row['error_message']}")
            if row.get("aggregate_name", "median") != "median":
                continue
            ms = row["real_time"] * MILLISECONDS[row["time_unit"]]
            if not 0 < ms < math.inf:
                raise Error(f"{path}: {name} has the time {ms}")
            # The median follows its repetitions, which the file may also leave out.
            samples[name] = [ms] if "aggregate_name" in row else [*samples.get(name, []), ms]
            if "solver_iterations" in row:
                iterations[name] = round(row["solver_iterations"])
            if "exchanges" in row:
                traffic[name] = Traffic(row["exchanges"], row["sent_MB"], row["reductions"])
        context = content["context"]
        extents, grid = (coordinates(context[key]) for key in ("extents", "ranks"))
        one_of = coordinates(context["one_of"]) if "one_of" in context else None
        waited_for = network(context["network"]) if "network" in context else None
    except ValueError as error:
        raise Error(f"{path} is cut short, or is not JSON: {error}") from None
    except (KeyError, TypeError, argparse.ArgumentTypeError) as error:
        raise Error(f"{path} is not from perf_tests: {error!r}") from None
    if not samples:
        raise Error(f"{path} has no rows")
    medians = {name: statistics.median(times) for name, times in samples.items()}
    return Run(extents, grid, medians, iterations, traffic, one_of, waited_for)


def three_digits(value: float) -> str:
    """Keeps trailing zeros and has no exponent: 0.0730, 2.58, 2560."""
    rounded = f"{value:.2e}"
    return f"{float(rounded):.{max(0, 2 - int(rounded.split('e')[1]))}f}"


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "|" + "".join(f" {cell} |" if cell else " |" for cell in cells) + "\n"

    return line(header) + "|---" * len(header) + "|\n" + "".join(map(line, rows))


@contextmanager
def svg_axes(path: Path, width: float, height: float, columns: int = 1) -> Iterator[Any]:
    """Yields matplotlib axes, and then saves them: on white, with text as text, and with the same bytes each time."""
    try:
        import matplotlib.figure  # type: ignore[import]
    except ImportError:
        raise Error(f"{path} needs matplotlib, which {sys.executable} does not have") from None
    matplotlib.rcdefaults()
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "trefoil", "axes.axisbelow": True,
                                "grid.color": "0.9", "font.sans-serif": ["DejaVu Sans", "Verdana"]})
    figure = matplotlib.figure.Figure(figsize=(width, height))
    yield figure.subplots(1, columns, gridspec_kw={"wspace": 0.3})
    figure.savefig(path, format="svg", facecolor="white", bbox_inches="tight", pad_inches=0.2,
                   metadata={"Date": None, "Creator": None})

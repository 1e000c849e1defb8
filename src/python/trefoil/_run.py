"""The folder of a chain, as arrays."""

import os
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ._core import Checkpoint, Measurement, read_chain

Table = dict[str, NDArray[np.float64 | np.int64]]

_WHOLE_NUMBERS = ("trajectory", "t", "number")


@dataclass(frozen=True)
class Run:
    """What a chain has recorded. A table is a dictionary of columns of one length, which `pandas.DataFrame` takes."""

    checkpoint: Checkpoint
    """Where the chain stands."""
    history: Table
    """The columns of history.csv, with NaN where a trajectory has no value."""
    measurements: dict[str, Table]
    """A table for each measurement, as in its CSV file. If one is `reweighting`, averages need its weights."""
    failures: dict[str, dict[int, str]]
    """Why measurements have failed, by name and trajectory. The tables lack those rows."""

    def series(self, name: str, column: str) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The trajectories that have a measurement, and one of its columns as an array [trajectory, row].

        Flows that differ in their length are cut to the shortest.
        """
        table = self.measurements[name]
        trajectories, first, counts = np.unique(table["trajectory"], return_index=True, return_counts=True)
        rows = first[:, None] + np.arange(counts.min())
        return trajectories.astype(np.int64), table[column][rows].astype(np.float64)


def load_run(folder: str | os.PathLike[str], *, after: int | None = None, comm: object = None) -> Run:
    """Reads the folder of a chain, which may be running, and changes nothing in it.

    It keeps the trajectories after the one that is given. By default that is the last of the thermalisation, as in
    the report; `after=0` keeps all.
    """
    checkpoint, thermalisation, rows, measured = read_chain(folder, comm)
    last_skipped = thermalisation if after is None else after
    names = dict.fromkeys(["trajectory", *(name for row in rows.values() for name in row)])
    history = {name: [row.get(name, np.nan) for n, row in rows.items() if n > last_skipped] for name in names}
    kept = {name: {n: one for n, one in series.items() if n > last_skipped} for name, series in measured.items()}
    tables = {name: _joined(series) for name, series in kept.items()}
    failures = {name: {n: one.error for n, one in series.items() if one.error} for name, series in kept.items()}
    return Run(checkpoint, _as_table(history), {name: _as_table(table) for name, table in tables.items() if table},
               {name: errors for name, errors in failures.items() if errors})


def _joined(series: dict[int, Measurement]) -> dict[str, list[float]]:
    table: dict[str, list[float]] = {}
    for trajectory, measurement in series.items():
        columns = measurement.columns
        if columns:
            numbers = [float(trajectory)] * len(next(iter(columns.values())))
            for name, values in {"trajectory": numbers, **columns}.items():
                table.setdefault(name, []).extend(values)
    return table


def _as_table(columns: dict[str, list[float]]) -> Table:
    return {name: np.array(values, np.int64 if name in _WHOLE_NUMBERS else np.float64)
            for name, values in columns.items()}

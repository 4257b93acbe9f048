"""The command line on ten million rows, and `calib summarize` on a hundred million."""

import json
import subprocess
import sys
import tempfile
import time

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

import calib_core
from benchmarks.claims import Claim
from benchmarks.timing import against, csv_file, rows

_PARTITION = 2_000_000


def _calib(*arguments):
    """Seconds, the peak memory of its largest process, and what it printed."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(
            [sys.executable, "-m", "calib_core", *map(str, arguments)],
            stdout=output,
            stderr=subprocess.DEVNULL,
        )
        while process.poll() is None:
            try:
                peak = max(
                    peak,
                    *(p.memory_info().rss for p in (process, *process.children(recursive=True))),
                )
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.01)
        assert process.returncode == 0
        output.seek(0)
        return time.perf_counter() - start, peak, output.read()


def command_line(folder):
    small, large = csv_file(folder, 1_000_000), csv_file(folder, 10_000_000)
    (base, _, _), (seconds, peak, _) = (
        _calib("audit", small, "--json"),
        _calib("audit", large, "--json"),
    )
    size = large.stat().st_size
    yield Claim(
        "calib audit, time at 10M rows over 1M",
        seconds / base,
        high=13,
        detail=against(seconds, base),
    )
    yield Claim(
        "calib audit, peak memory over the file's size",
        peak / size,
        high=4,
        detail=f"{peak / 1e6:,.0f} MB for {size / 1e6:.0f} MB",
    )


def summarize(folder):
    logs, table = folder / "logs", folder / "table.parquet"
    logs.mkdir(exist_ok=True)
    for i in range(50):
        if not (path := logs / f"part-{i:02}.parquet").exists():
            pq.write_table(pa.table(rows(_PARTITION, i), names=["y", "p"]), path)
    seconds, peak, _ = _calib("summarize", logs / "*.parquet", "-o", table)
    assert json.loads(_calib("audit", table, "--json")[2])["input"]["rows_used"] == 50 * _PARTITION
    yield Claim(
        "calib summarize, 100M rows, GB in the largest process",
        peak / 1e9,
        high=1,
        detail=f"{seconds:.0f} s",
    )
    _calib("summarize", logs / "part-0[0-4].parquet", "-o", table)
    gridded = calib_core.audit(calib_core.read_predictions(table)).metrics
    exact = calib_core.audit(
        *map(np.concatenate, zip(*(rows(_PARTITION, i) for i in range(5)), strict=True))
    ).metrics
    for key in ("ece", "brier", "mcb"):
        yield Claim(
            f"Error in {key} from the grid, 10M rows", abs(gridded[key] - exact[key]), high=1e-4
        )


def claims(folder):
    yield from command_line(folder)
    yield from summarize(folder)

"""Clocks that the benchmarks share."""

import os
import subprocess
import sys
import time
from pathlib import Path

BETABERN = str(Path(sys.executable).with_name("betabern"))


def best_time(call, repeats=5):
    """The least wall time of `call`, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def run_command(*arguments, repeats=3):
    """The least wall time of a command in seconds, and its peak memory in MB."""
    peaks = []

    def run():
        with subprocess.Popen(list(map(str, arguments)), stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"{arguments} failed")
        peaks.append(usage.ru_maxrss / 1024)

    return best_time(run, repeats), max(peaks)

"""Clocks that the benchmarks share."""

import subprocess
import sys
import time
from pathlib import Path

BETABERN = str(Path(sys.executable).with_name("betabern"))

# A process starts with the peak memory of its parent, so a bare interpreter stands between the two.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print()
print(time.perf_counter() - start, usage.ru_maxrss, end="")
sys.exit(bool(status))
"""


def best_time(call, repeats=5):
    """The least wall time of `call`, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def megabytes(max_rss):
    """A peak from `getrusage`, which macOS gives in bytes and Linux in kilobytes."""
    return max_rss / (2**20 if sys.platform == "darwin" else 2**10)


def launch(*arguments, **options):
    """Run a command once: its wall time in seconds, its peak memory in MB, and what it printed."""
    words = [sys.executable, "-I", "-S", "-c", _LAUNCHER, *map(str, arguments)]
    process = subprocess.run(words, stdout=subprocess.PIPE, check=False, **options)
    if process.returncode:
        raise RuntimeError(f"{arguments} failed")
    output, _, usage = process.stdout.rpartition(b"\n")
    seconds, peak = map(float, usage.split())
    return seconds, megabytes(peak), output


def run_command(*arguments, repeats=3):
    """The least wall time of a command in seconds, and its peak memory in MB."""
    times, peaks = zip(*(launch(*arguments)[:2] for _ in range(repeats)), strict=True)
    return min(times), max(peaks)

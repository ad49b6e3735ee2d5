"""How a run ends when the system, rather than the input, is at fault."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and /dev/full")
BETABERN = [sys.executable, "-c", "from betabern.cli.main import main; main()"]


def test_a_terminated_run_leaves_no_temporary_file(tmp_path):
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [*BETABERN, "describe", "-"], stdin=subprocess.PIPE, env=environment
    ) as run:
        while run.poll() is None and not any(tmp_path.glob("betabern-*")):
            time.sleep(0.05)
        time.sleep(0.05)
        run.terminate()
        assert run.wait() == 128 + signal.SIGTERM
    assert not any(tmp_path.iterdir())


def test_full_standard_output_is_a_message():
    with Path("/dev/full").open("w") as full:
        run = subprocess.run(
            [*BETABERN, "--version"], stdout=full, stderr=subprocess.PIPE, check=False
        )
    assert run.returncode == 2
    assert run.stderr == b"Error: Cannot write the output: No space left on device.\n"

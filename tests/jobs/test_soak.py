"""A short form of bench/soak.py."""

import re
import sys

import pytest

from bench import testbed as testbeds
from bench.peers import ROOT
from harness import need


@pytest.mark.parametrize("kind, count", [("true", 20), ("mpi", 3), ("kill", 20)])
def test_every_job_ends_rightly(local, kind, count):
    need("root", testbeds.can_start())
    need("sshd", testbeds.SSHD.exists())
    job = local.command(sys.executable, "-m", "bench.soak", f"--{kind}", count, limit=300,
                        env={"PYTHONPATH": str(ROOT), "BUGLE_BIN": str(local.launcher.parent)})
    assert sum(map(int, re.findall(r"(\d+) ×", job.succeeds().out))) == count

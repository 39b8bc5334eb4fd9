"""A rank succeeds and leaves a child. The sleeps here are the children's work."""

import sys

from harness import sh
from job import stretched

COMPUTE = """
import time
for _ in range(24):
    sum(range(2_000_000))
    time.sleep(0.5)
print("computed")"""


def test_a_late_writer_is_carried(anywhere):
    job = anywhere.run("-n", 2, sh("(sleep 0.5; echo late) &"))
    assert job.succeeds().lines == ["late", "late"]


def test_an_idle_child_is_named_and_then_ended(anywhere):
    job = anywhere.start("-n", 1, sh("sleep 600 &"))
    job.wait_for(r"bugle: .*\bsleep\b")
    assert 4.5 < job.elapsed < 5 + stretched(4)
    assert job.finish().status == 0
    assert 9.5 < job.seconds < 10 + stretched(8)


def test_children_that_write_or_compute_may_finish(anywhere):
    writer = anywhere.start("-n", 1, sh("for i in 1 2 3 4; do sleep 3; echo $i; done &"))
    silent = anywhere.start("-n", 1, sh('"$@" &'), "sh", sys.executable, "-c", COMPUTE)
    assert (writer.finish().status, writer.out) == (0, "1\n2\n3\n4\n")
    assert (silent.finish().status, silent.out) == (0, "computed\n")

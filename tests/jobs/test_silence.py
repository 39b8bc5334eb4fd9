"""A host that falls silent is lost in the end, and a process that is only stopped is not."""

import os
import signal
import time

import pytest

from bench import procfs
from harness import sh
from job import stretched
from moments import RANKS, ROLES, hosts_with, start_at

TIMEOUT = 3
IMPATIENT = ["--mca", "daemon_silence_timeout", TIMEOUT]

# More than the pipes, windows and sockets on the way can hold.
LINES = 1_000_000
COUNTING = sh(f"echo ready >&2; read _ <$0; seq {LINES}")


def assert_counted(job):
    assert job.finish().status == 0, str(job)
    whole = job.out.split() == [str(number + 1) for number in range(LINES)]
    assert whole, "output was lost or repeated"


def open_gate(gate):
    gate.write_text("\n")


@pytest.mark.parametrize("role", ROLES)
def test_a_silent_host_is_named_and_then_lost(own_cluster, role):
    """One job for each moment, all at once."""
    site = own_cluster(4)
    jobs = [start_at(site, moment, hosts_with("node2", role), "ssh", IMPATIENT) for moment in RANKS]
    on_both_sides = site.pids()
    site.testbed.call("cut", "node2")
    procfs.await_exit(on_both_sides, TIMEOUT + stretched(20))
    procfs.await_exit(site.pids(), stretched(5))  # those that were started meanwhile
    assert not {pid: procfs.read(pid, "cmdline") for pid in site.pids()}, str(jobs)
    for job in jobs:
        assert job.finish().status == 125, str(job)
        warning, verdict = (line for line in job.messages if "left" not in line)
        assert "node2" in warning and "node2" in verdict, str(job)
        assert "daemon_silence_timeout" in warning + verdict, str(job)


def test_a_host_that_comes_back_loses_nothing(own_cluster):
    site = own_cluster(1)
    gate = site.gate()
    job = site.start("-H", "node1", COUNTING, gate)
    job.wait_for("ready")
    site.testbed.call("cut", "node1")
    cut_at = job.elapsed
    open_gate(gate)
    job.wait_for(r"bugle: .*\bnode1\b")
    # Beyond the 10 s, one is the probes' interval and one is that of the daemon's looks.
    assert 5 < job.elapsed - cut_at < 12 + stretched(3)
    site.testbed.call("heal", "node1")
    assert_counted(job)


def test_stopped_is_not_dead(over_ssh):
    """Four jobs at once, each with a relay and behind it the host that writes."""
    gates = [over_ssh.gate(f"gate{index}") for index in range(4)]
    jobs = [over_ssh.start(IMPATIENT, "--mca", "plm_ssh_fan_out", 1, "-H",
                           f"node{2 * index + 1},node{2 * index + 2}", "-n", 1, "true",
                           ":", "-n", 1, COUNTING, gate) for index, gate in enumerate(gates)]
    for job in jobs:
        job.wait_for("ready")
    stopped = {jobs[0].process.pid: signal.SIGSTOP, jobs[1].process.pid: signal.SIGTSTP,
               over_ssh.pid_on("node5", "bugled"): signal.SIGSTOP,
               over_ssh.pid_on("node8", "bugled"): signal.SIGSTOP}
    for (pid, number), gate in zip(stopped.items(), gates):
        open_gate(gate)
        os.kill(pid, number)
    time.sleep(2 * TIMEOUT)  # the span that is tested
    for pid in stopped:
        os.kill(pid, signal.SIGCONT)
    for job in jobs:
        assert_counted(job)

"""A daemon or the launcher is killed, or a daemon never reports."""

import os
import signal

import pytest

from bench import procfs
from bench.peers import CLUSTER_LIBRARIES, LIBRARIES
from harness import sh
from job import stretched
from moments import ROLES, hosts_with, start_at

MOMENTS = ["launch", "fence", "running", "ending"]


def kill(site, job, pid):
    """Within two seconds, nothing of the job is alive on any host."""
    of_the_job = site.pids()
    os.kill(pid, signal.SIGKILL)
    procfs.await_exit(of_the_job, stretched(2))
    left = {pid: procfs.read(pid, "cmdline") for pid in of_the_job}
    assert not any(left.values()), str(job)


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("victim", ["bugled", "bugle-keeper"])
def test_a_daemon_is_killed(head, victim, moment, role):
    quiet = ["--quiet"] if moment == "ending" else []  # or the children are named after 5 s
    job = start_at(head, moment, hosts_with("node2", role), head.testbed.agent, quiet)
    kill(head, job, head.pid_on("node2", victim))
    job.fails(125, "node2")


@pytest.mark.parametrize("role", ROLES)
def test_a_daemon_is_killed_behind_ssh(over_ssh, role):
    job = start_at(over_ssh, "running", hosts_with("node2", role), "ssh")
    kill(over_ssh, job, over_ssh.pid_on("node2", "bugled"))
    job.fails(125, "node2")


def test_a_relays_ssh_is_killed(over_ssh):
    job = start_at(over_ssh, "running", hosts_with("node2", "relay"), "ssh")
    kill(over_ssh, job, over_ssh.pid_on("node2", "ssh"))
    job.fails(125, "node1")


@pytest.mark.parametrize("moment", MOMENTS)
def test_the_launcher_is_killed(over_ssh, moment):
    job = start_at(over_ssh, moment, hosts_with("node2", "leaf"), "ssh")
    kill(over_ssh, job, job.process.pid)
    assert job.finish().status == -signal.SIGKILL


@pytest.mark.parametrize("library", CLUSTER_LIBRARIES)
def test_a_killed_daemon_leaves_no_shared_memory(remote, mpi, library):
    job = remote.start("-n", 4, mpi("ending", library), "hang",
                       env=LIBRARIES[library].testbed_environment)
    job.wait_for("ready")
    kill(remote, job, remote.pid_on("node2", "bugled"))
    job.fails(125, "node2")


def test_a_daemon_is_killed_while_ranks_save_their_work(remote):
    """The other host's rank keeps its time to save, and the signal stays the cause."""
    remote.gate()
    job = remote.start("-n", 2, sh("""
        trap 'echo saving; read _ <gate; echo saved; exit' TERM
        sh -c 'echo ready; exec sleep 600' & wait"""))
    job.wait_for("ready", 2)
    job.signal(signal.SIGTERM)
    job.wait_for("saving", 2)
    on_node2 = remote.testbed.pids("node2")
    os.kill(remote.pid_on("node2", "bugled"), signal.SIGKILL)
    procfs.await_exit(on_node2, stretched(2))
    assert not remote.testbed.pids("node2")
    remote.shell("echo >gate")
    assert (job.finish().status, job.lines.count("saved")) == (128 + signal.SIGTERM, 1)


@pytest.mark.parametrize("fan_out, mute", [(64, ["node2", "node4"]), (2, ["node2"])],
                         ids=["two-hosts", "behind-a-relay"])
def test_a_daemon_never_reports(head, fan_out, mute):
    agent = head.script("agent", f"""
        case $1 in {"|".join(mute)}) echo "Touch your token" >&2; exec sleep 600; esac
        exec {head.testbed.agent} "$@" """)
    job = head.run("--mca", "plm_ssh_agent", agent, "--mca", "plm_ssh_fan_out", fan_out,
                   "--mca", "plm_launch_timeout", round(stretched(4)), "-H", "node[1-4]", "true")
    job.fails(125, *mute, "Touch your token", "plm_launch_timeout")
    assert "node3" not in job.err

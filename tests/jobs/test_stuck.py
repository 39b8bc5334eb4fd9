"""A stuck job says which ranks the others are waiting for."""

import os
import re
import shutil
import signal
import sys

import pytest

from bench.peers import CLUSTER_LIBRARIES, LIBRARIES
from harness import build_client, need, records, sh
from job import stretched
from moments import FENCE, JOIN
from settling import await_sleep

NOT_JOINED, NOT_IN_FENCE = "not joined", "not reached the fence"


def timeout():
    """It counts from Bugle's start, and the ranks must be stuck by then."""
    return ["--timeout", max(6, round(stretched(2)))]


def named(job, state):
    """The ranks that the report gives for that state, by host."""
    clauses = [clause for clause in re.split("[;\n]", job.err) if state in clause]
    assert clauses, str(job)
    return {host: ranks for ranks, host in re.findall(r"([\d,-]*\d) on ([\w.-]*\w)", clauses[-1])}


def start_stuck(site, *options):
    """Ranks 1, 2 and 3 have not joined, 4 has joined, and the others wait in a fence."""
    job = site.start("--stdin", "all", options, "-n", 8, "bash", "-c", f"""
        pause() {{ case $BUGLE_RANK in $1) echo ready; read _; esac; }}
        pause [123]; {JOIN}; pause 4; {FENCE}; pause [0567]; read _ <&$PMI_FD
        echo cmd=finalize >&$PMI_FD; read _ <&$PMI_FD; echo passed""")
    job.wait_for("ready", 8)
    return job


def assert_explained(site, job):
    first, last = site.hosts[0], site.hosts[-1]
    absent = {first: "2", last: "1,3"} if site.testbed else {first: "1-3"}
    assert (named(job, NOT_JOINED), named(job, NOT_IN_FENCE)) == (absent, {first: "4"}), str(job)


def test_a_timeout_names_the_ranks_that_are_awaited(anywhere):
    job = start_stuck(anywhere, timeout())
    assert job.finish().status == 124, str(job)
    assert_explained(anywhere, job)


def test_sigquit_names_them_and_the_job_goes_on(anywhere):
    job = start_stuck(anywhere)
    for times in 1, 2:
        job.signal(signal.SIGQUIT)
        for state in NOT_JOINED, NOT_IN_FENCE:
            job.wait_for(f"{state}.*\n", times)
        assert_explained(anywhere, job)
    job.close_input()
    assert (job.finish().status, job.lines.count("passed")) == (0, 8), str(job)


def test_the_quit_key_spares_a_rank_on_the_terminal(local):
    job = local.start("-n", 2, sh("echo ready; [ $BUGLE_RANK = 1 ] || read _"), terminal=True)
    job.wait_for("ready", 2)
    job.type("\x1c")
    job.wait_for("bugle: ")
    job.type("\n")
    assert job.finish().status == 0, str(job)


def test_sigquit_during_a_launch_names_the_hosts_that_are_awaited(head):
    agent = head.script("agent", f"""
        [ $1 != node2 ] || {{ echo >{head.gate("called")}; read _ <{head.gate()}; }}
        exec {head.testbed.agent} "$@" """)
    job = head.start("--mca", "plm_ssh_agent", agent, "-H", "node1,node2", "hostname")
    head.shell("read _ <called")
    job.signal(signal.SIGQUIT)
    job.wait_for(r"bugle: .*\bnode2\b")
    head.shell("echo >gate")
    assert (job.finish().status, job.lines) == (0, ["node1", "node2"]), str(job)


@pytest.mark.parametrize("library", CLUSTER_LIBRARIES)
def test_mpi_init_waits_for_a_late_rank(remote, mpi, library):
    job = remote.start("--stdin", 3, "-n", 4,
                       sh('echo ready; [ $BUGLE_RANK != 3 ] || read _; exec "$0"'),
                       mpi("hello", library), env=LIBRARIES[library].testbed_environment)
    job.wait_for("ready", 4)
    reports = 0
    while not reports or named(job, NOT_JOINED) != {"node2": "3"}:
        job.signal(signal.SIGQUIT)
        reports = len(job.wait_for(f"{NOT_JOINED}.*\n", reports + 1))
    job.close_input()
    assert (job.finish().status, len(records(job))) == (0, 4), str(job)


def test_a_timeout_does_not_wait_for_a_stopped_daemons_report(remote):
    job = remote.start(timeout(), "-n", 2, sh("echo ready; exec sleep 600"))
    job.wait_for("ready", 2)
    daemon = remote.pid_on("node2", "bugled")
    os.kill(daemon, signal.SIGSTOP)
    job.wait_for(r"bugle: .*\bnode2\b")
    os.kill(daemon, signal.SIGCONT)
    assert job.finish().status == 124, str(job)


def test_a_debugger_gets_its_signals_and_cannot_outlast_the_job(local):
    local.write("bin/gdb", f"""#!{sys.executable} -IS
import signal
open("{local.work}/blocked", "w").write(str(len(signal.pthread_sigmask(signal.SIG_BLOCK, []))))
open("{local.gate()}", "w").write("\\n")
signal.pause()""").chmod(0o755)
    job = local.start("--get-stack-traces", "-n", 1, "bash", "-c", f"{JOIN}; echo ready; read _",
                      env={"PATH": f"{local.work}/bin:/usr/bin"})
    job.wait_for("ready")
    job.signal(signal.SIGQUIT)
    local.shell("read _ <gate")
    job.signal(signal.SIGTERM)
    assert job.finish().status == 128 + signal.SIGTERM
    assert (local.work / "blocked").read_text() == "0"


def test_equal_stacks_are_merged(anywhere, built):
    need("gdb", shutil.which("gdb"))
    job = anywhere.start("--get-stack-traces", "-n", 4, build_client("stuck", built, ["-g"]),
                         env={"DEBUGINFOD_URLS": ""})
    job.wait_for("ready", 4)
    await_sleep(anywhere, "stuck")
    job.signal(signal.SIGQUIT)
    job.wait_for("wait_with_the_rest")
    job.wait_for("wait_alone")
    job.signal(signal.SIGUSR1)
    assert job.finish().status == 0, str(job)
    assert (job.err.count("wait_with_the_rest"), job.err.count("wait_alone")) == (1, 1), str(job)


def test_a_timeout_takes_the_stacks_before_it_ends_the_ranks(local, built):
    need("gdb", shutil.which("gdb"))
    job = local.run("--get-stack-traces", timeout(), "-n", 1,
                    build_client("stuck", built, ["-g"]), env={"DEBUGINFOD_URLS": ""})
    assert job.status == 124 and "wait_alone" in job.err, str(job)


def test_stacks_without_gdb(local):
    job = local.run("--get-stack-traces", timeout(), "-n", 2, "/bin/sleep", 600,
                    env={"PATH": str(local.script("bin/env", 'exec /usr/bin/env "$@"').parent)})
    assert job.status == 124 and "gdb" in job.err, str(job)

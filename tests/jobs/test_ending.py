"""How a job ends when a rank, a daemon or the clock ends it."""

import os
import signal

import pytest

from bench import procfs
from bench.peers import CLUSTER_LIBRARIES, LIBRARIES
from harness import sh
from job import stretched, wait_until

WAITING = sh("sleep 600 & echo ready; wait")


@pytest.fixture(params=[*(f"local-{name}" for name in LIBRARIES),
                        *(f"remote-{name}" for name in CLUSTER_LIBRARIES)])
def site_and_ending(request, mpi):
    where, library = request.param.split("-")
    site = request.getfixturevalue(where)
    if site.testbed:
        site.env |= LIBRARIES[library].testbed_environment
    return site, mpi("ending", library)


def rank_1_fails(site, others):
    """Ranks 0 and 2 run `others` and sleep; when they are ready, rank 1 exits with 5."""
    job = site.start("--stdin", 1, "-n", 3, sh(f"""
        if [ $BUGLE_RANK = 1 ]; then read _; exit 5; fi
        {others}
        sh -c 'echo ready; exec sleep 600' & wait"""))
    job.wait_for("ready", 2)
    failed_at = job.elapsed
    job.type("\n")
    job.fails(5, "rank 1", site.hosts_of(3)[1], 5)
    return job, job.seconds - failed_at


def test_a_failed_rank_ends_the_others_at_once(anywhere):
    job, seconds = rank_1_fails(anywhere, "trap 'echo terminated; exit 9' TERM")
    assert job.lines.count("terminated") == 2
    assert seconds < stretched(1.9)


def test_ranks_that_ignore_term_are_killed_two_seconds_later(anywhere):
    _, seconds = rank_1_fails(anywhere, "trap '' TERM")
    assert 1.9 < seconds < stretched(5)


def test_a_fatal_signal_is_named(anywhere):
    job = anywhere.run("-n", 3, sh("[ $BUGLE_RANK != 1 ] || kill -SEGV $$; exec sleep 600"))
    job.fails(139, "rank 1", "SIGSEGV")


def test_abort_gives_its_code(site_and_ending):
    site, ending = site_and_ending
    site.run("-n", 2, ending, "abort").fails(42, "rank 1", "MPI_Abort")


def test_leaving_without_finalize_fails(site_and_ending):
    site, ending = site_and_ending
    job = site.run("-n", 2, ending, "leave")
    assert job.status != 0
    job.fails(job.status, "rank 1", "MPI_Finalize")


def test_leaving_before_init_fails(site_and_ending):
    site, ending = site_and_ending
    job = site.run("-n", 2, sh(f"[ $BUGLE_RANK = 1 ] || exec {ending} hang"))
    assert job.status != 0
    job.fails(job.status, "rank 1", "MPI_Init")


def test_a_program_that_outlives_its_wrapper_can_abort(site_and_ending):
    site, ending = site_and_ending
    site.run("-n", 2, "setsid", ending, "abort").fails(42, "rank 1", "MPI_Abort")


def test_a_wrapper_may_exit_after_its_program_has_joined(local, mpi):
    job = local.start("-n", 1, sh(f"{mpi('ending')} hang & echo $$ $!; read _"))
    job.wait_for("ready")
    wrapper, program = map(int, job.wait_for(r"(\d+) (\d+)\n")[0])
    job.type("\n")
    wait_until(lambda: not procfs.status(wrapper, "State"))
    job.signal(signal.SIGQUIT)
    job.wait_for("bugle: .*\n")
    assert "MPI_Finalize" not in job.err, str(job)
    os.kill(program, signal.SIGKILL)
    job.finish()
    assert job.status == 1 and "MPI_Finalize" in job.err, str(job)


@pytest.mark.parametrize("start", ["exec {} leave", "{} leave &"])
def test_a_ranks_helper_does_not_hide_that_it_left(local, mpi, start):
    job = local.run("-n", 2, sh("sleep 600 & " + start.format(mpi("ending"))))
    job.fails(1, "rank 1", "MPI_Finalize")


def test_a_child_that_never_joins_is_not_waited_for_long(local, mpi):
    job = local.run("-n", 2, sh(f"[ $BUGLE_RANK = 1 ] || exec {mpi('hello')}; sleep 600 &"))
    job.fails(1, "rank 1", "MPI_Init")


def test_the_line_before_a_kill_is_kept(site_and_ending):
    site, ending = site_and_ending
    site.shell(site.line("-n", 2, ending, "killed") + " >log").fails(137, "rank 1", "SIGKILL")
    assert "last words: 42\n" in (site.work / "log").read_text()


def test_ranks_without_mpi_may_end_at_different_times(anywhere):
    job = anywhere.start("-n", 2, sh("[ $BUGLE_RANK = 1 ] || read _; echo done $$"))
    [pid] = job.wait_for(r"done (\d+)\n")
    procfs.await_exit([int(pid)], 10)
    job.type("\n")
    assert len(job.succeeds().lines) == 2


def test_timeout_names_the_ranks_still_running(anywhere):
    timeout = round(stretched(3))  # the ranks must have started by then
    job = anywhere.run("--timeout", timeout, "-n", 8, sh("[ $BUGLE_RANK != 6 ] || exec sleep 600"))
    job.fails(124, f"6 on {anywhere.hosts_of(8)[6]}")
    assert timeout <= job.seconds < timeout + stretched(3)


def test_hydras_timeout_variable(local):
    local.run("-n", 1, "sleep", 600, env={"MPIEXEC_TIMEOUT": "1"}).fails(124)


def kill_launcher(site, job):
    job.signal(signal.SIGKILL)
    job.process.wait()
    site.assert_clean()
    assert job.finish().status == -signal.SIGKILL


def test_nothing_survives_kill_9(anywhere):
    job = anywhere.start("-n", 3, sh("""
        trap '' TERM HUP
        sleep 600 & (setsid sleep 600 &); echo ready; wait"""))
    job.wait_for("ready", 3)
    kill_launcher(anywhere, job)


@pytest.mark.parametrize("library", ["ompi4", "ompi5"])
@pytest.mark.parametrize("host", ["node0", "node1"])
def test_kill_9_leaves_no_shared_memory(over_ssh, mpi, host, library):
    job = over_ssh.start("-H", f"{host}:2", mpi("ending", library), "hang")
    job.wait_for("ready")
    kill_launcher(over_ssh, job)


@pytest.mark.parametrize("victim", ["bugled", "bugle-keeper"])
def test_losing_a_remote_daemon_or_keeper_fails_the_job(remote, victim):
    job = remote.start("-n", 2, WAITING)
    job.wait_for("ready", 2)
    os.kill(remote.pid_on("node2", victim), signal.SIGKILL)
    job.fails(125, "node2")


def test_losing_the_local_keeper_fails_the_job(local):
    job = local.start("-n", 2, WAITING)
    job.wait_for("ready", 2)
    [keeper] = local.pids("bugle-keeper")
    os.kill(keeper, signal.SIGKILL)
    job.fails(125)


def test_the_next_launch_removes_the_files_of_a_host_that_was_killed_whole(cluster):
    """And of no other, though both jobs' folders lie side by side."""
    spared = cluster.start("-H", "node1", sh("echo ready; read _; ls -d $BUGLE_SESSION/shm/"))
    spared.wait_for("ready")
    processes, files = cluster.testbed.pids("node1"), set(cluster.files())
    doomed = cluster.start("-H", "node1", sh("echo >$BUGLE_SESSION/shm/big; echo ready; read _"))
    doomed.wait_for("ready")
    victims = cluster.testbed.pids("node1") - processes
    for pid in victims:
        os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: all(procfs.status(pid, "State") == "T" for pid in victims))
    procfs.kill(cluster.pids("bugle-keeper") & victims)
    procfs.kill(victims)
    doomed.fails(125, "node1")
    assert set(cluster.files()) > files
    cluster.run("-H", "node1", "true").succeeds()
    assert set(cluster.files()) == files
    spared.close_input()
    spared.succeeds()

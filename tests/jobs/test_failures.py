"""A job that cannot start gives one clear message and the right status."""

import os

import pytest

from harness import sh

STARTED = sh("echo started")


def test_a_missing_program(anywhere):
    job = anywhere.run("-n", 8, "./nope").fails(127, "./nope", "not found")
    assert job.err.count("\n") == 1


def test_a_program_missing_from_the_path(anywhere):
    anywhere.run("-n", 2, "no-such-program").fails(127, "no-such-program", "not found")


def test_a_missing_second_program_ends_the_first(anywhere):
    anywhere.run("-n", 1, "sleep", 600, ":", "-n", 1, "./nope").fails(127, "./nope")


def test_a_program_that_cannot_be_run(anywhere):
    anywhere.write("notes", "not a program\n")
    anywhere.run("-n", 4, "./notes").fails(126, "./notes")


def test_a_fifo_in_place_of_a_program(anywhere):
    os.mkfifo(anywhere.work / "fifo", 0o755)
    anywhere.run("-n", 2, "./fifo").fails(126, "./fifo")


def test_a_missing_working_directory(anywhere):
    job = anywhere.run("--wdir", "nowhere", "-n", 2, STARTED)
    assert job.status in (2, 125, 126)
    assert job.fails(job.status, "nowhere").out == ""


def test_an_unknown_host(over_ssh):
    job = over_ssh.run("-H", "node1,nowhere.invalid", "sleep", 600, limit=15)
    assert job.fails(125, "nowhere.invalid").err.count("\n") == 1


def test_a_host_that_fails_deep_in_the_launch_tree(cluster):
    job = cluster.run("--mca", "plm_ssh_fan_out", 2, "-H", "node[1-7],node99", "sleep", 600,
                      limit=15)
    job.fails(125, "node99")


@pytest.mark.parametrize("line", ["localhost slots=many", "localhost:-1", "-oBatchMode=no",
                                  "a;b", "node[3-"])
def test_a_bad_host_file(cluster, line):
    cluster.write("hosts", f"# two hosts\nlocalhost\n{line}\n")
    assert cluster.run("--hostfile", "hosts", STARTED).fails(2, "hosts:3").out == ""


@pytest.mark.parametrize("arguments, facts", [
    (["--hostfile", "absent"], ["absent"]),
    (["--frobnicate"], ["--frobnicate"]),
    (["-n", "many"], ["many"]),
    (["--map-by", "moon"], ["moon"]),
    (["-H", "localhost:1", "-n", "2"], ["--oversubscribe"]),
    (["--mca", "plm_ssh_agnet", "ssh"], ["plm_ssh_agnet", "plm_ssh_agent"]),
    (["--mca", "routed", "debrujin"], ["debrujin", "debruijn"]),
], ids=lambda words: words[0])
def test_a_bad_option(local, arguments, facts):
    job = local.run(arguments, STARTED).fails(2, *facts)
    assert (job.out, job.err.count("\n")) == ("", 1)


def test_a_closed_standard_output_fails_the_job(local):
    local.shell(local.line("-n", 2, "echo", "hi") + " >&-").fails(125, "standard output")


def test_open_mpi_5_explains_its_errors_once(anywhere, mpi):
    job = anywhere.run("-n", 2, mpi("misuse", "ompi5"))
    assert job.status != 0
    assert job.err.count("MPI_ERR_RANK: invalid rank") == 1


def test_going_on_after_a_failure_is_refused(local):
    local.run("--mca", "orte_abort_on_non_zero_status", 0, "true").fails(2, "when a rank fails")

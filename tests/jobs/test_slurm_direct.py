"""`srun bugle ./app` makes Slurm's tasks the ranks of one job."""

import os
import signal
from collections import Counter

import pytest

from bench.peers import CLUSTER_LIBRARIES, LIBRARIES
from harness import PROBE, assert_greeted, need, sh

PLUGINS = ["none", "pmi2", "pmix"]
FOUR_TASKS = ["-N2", "--ntasks-per-node=2"]
FOUR_HOSTS = ["node1", "node1", "node2", "node2"]
LAYOUTS = {
    "block": "-N3 -n6 --ntasks-per-node=2 -m block",
    "cyclic": "-N3 -n6 --ntasks-per-node=2 -m cyclic",
    "plane": "-N2 -n7 -m plane=2",
    "arbitrary": "-n5 -m arbitrary -w node2,node1,node1,node3,node2",
    "uneven": "-N3 -n7 -m cyclic",
}


def direct(slurm, step, *arguments, **settings):
    return slurm.command("srun", step, slurm.launcher, arguments, **settings)


def probe(slurm, step, task):
    """Through files, because srun breaks up long lines."""
    slurm.command("srun", "--output=seen.%t", step, task).succeeds()
    return slurm.probed(slurm.shell("cat seen.*"))


@pytest.mark.parametrize("plugin", PLUGINS)
@pytest.mark.parametrize("library", CLUSTER_LIBRARIES)
def test_every_library_runs_under_every_plugin(slurm, mpi, library, plugin):
    job = direct(slurm, [f"--mpi={plugin}", FOUR_TASKS], mpi("hello", library),
                 env=LIBRARIES[library].testbed_environment)
    assert_greeted(job, FOUR_HOSTS)


@pytest.mark.parametrize("plugin", PLUGINS)
def test_mpich4_on_one_host(slurm, mpi, plugin):
    job = direct(slurm, [f"--mpi={plugin}", "-N1", "-n3"], mpi("hello", "mpich4"))
    assert_greeted(job, ["node1"] * 3)


@pytest.mark.parametrize("plugin", PLUGINS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_rank_is_its_task(slurm, layout, plugin):
    ranks = probe(slurm, [f"--mpi={plugin}", LAYOUTS[layout].split()], [slurm.launcher, PROBE])
    on_host = Counter(rank["host"] for rank in ranks)
    assert [rank["rank"] for rank in ranks] == list(range(int(ranks[0]["env"]["SLURM_NTASKS"])))
    for rank in ranks:
        env = rank["env"]
        assert rank["host"] == env["SLURMD_NODENAME"]
        assert [env[f"BUGLE_{name}"] for name in ("RANK", "SIZE", "LOCAL_RANK", "LOCAL_SIZE")] == [
            env["SLURM_PROCID"], env["SLURM_NTASKS"], env["SLURM_LOCALID"],
            str(on_host[rank["host"]])]


@pytest.mark.parametrize("library", ["ompi4", "mpich5"])
def test_mpi_finds_its_neighbours_in_an_arbitrary_layout(slurm, mpi, library):
    job = direct(slurm, ["--mpi=pmi2", LAYOUTS["arbitrary"].split()], mpi("hello", library),
                 env=LIBRARIES[library].testbed_environment)
    assert_greeted(job, ["node2", "node1", "node1", "node3", "node2"])


def test_each_rank_keeps_its_tasks_cpus_and_environment(slurm):
    cpus = sorted(os.sched_getaffinity(0))[:2]
    need("two-cpus", len(cpus) == 2)
    task = slurm.script("task", f"""
        cpu=$((SLURM_PROCID % 2 ? {cpus[0]} : {cpus[1]}))
        OWN=task$SLURM_PROCID exec taskset -c $cpu {slurm.line(PROBE)}""")
    ranks = probe(slurm, FOUR_TASKS, task)
    assert [(rank["cpus"], rank["env"]["OWN"]) for rank in ranks] == [
        ([cpus[1 - rank % 2]], f"task{rank}") for rank in range(4)]


def test_each_rank_keeps_its_tasks_output(slurm):
    job = direct(slurm, ["-l", FOUR_TASKS], sh("echo out$BUGLE_RANK; echo err$BUGLE_RANK >&2"))
    assert job.succeeds().lines == [f"{rank}: out{rank}" for rank in range(4)]
    assert sorted(job.err.splitlines()) == [f"{rank}: err{rank}" for rank in range(4)]


def test_each_rank_keeps_its_tasks_input(slurm):
    job = slurm.spawn("srun", "--input=3", FOUR_TASKS, slurm.launcher,
                      sh('[ $BUGLE_RANK != 3 ] || { read word; echo "$word"; }'))
    job.type("hello\n")
    assert job.succeeds().lines == ["hello"]


@pytest.mark.parametrize("plugin", PLUGINS)
def test_a_failed_rank_ends_the_step(slurm, plugin):
    job = direct(slurm, [f"--mpi={plugin}", FOUR_TASKS],
                 sh("[ $BUGLE_RANK != 3 ] || exit 5; exec sleep 600"))
    job.fails(5, "rank 3", "node2")


@pytest.mark.parametrize("library", CLUSTER_LIBRARIES)
def test_abort_ends_the_step(slurm, mpi, library):
    job = direct(slurm, FOUR_TASKS, mpi("ending", library), "abort",
                 env=LIBRARIES[library].testbed_environment)
    job.fails(42, "rank 3", "MPI_Abort")


def test_a_missing_program(slurm):
    direct(slurm, FOUR_TASKS, "./nope").fails(127, "./nope", "not found")


def test_one_tasks_missing_program(slurm):
    task = f"[ $SLURM_PROCID = 3 ] && exec {slurm.line('./nope')}; exec {slurm.line('sleep', 600)}"
    slurm.command("srun", FOUR_TASKS, sh(task)).fails(127, "rank 3", "not found")


@pytest.mark.parametrize("rank", [0, 3])
def test_a_killed_task_leaves_no_child_of_its_rank(slurm, rank):
    job = slurm.spawn("srun", FOUR_TASKS, slurm.launcher,
                      sh('sleep 600 & echo "ready $BUGLE_RANK $PPID"; wait'))
    os.kill(int(dict(job.wait_for(r"ready (\d) (\d+)\n", 4))[str(rank)]), signal.SIGKILL)
    assert job.finish().status != 0 and f"rank {rank}" in job.err, str(job)


def test_scancel_leaves_nothing(slurm):
    job = slurm.spawn("srun", FOUR_TASKS, slurm.launcher, sh("sleep 600 & echo ready; wait"))
    job.wait_for("ready", 4)
    slurm.ask("scancel", "--me")
    assert job.finish().status != 0


SIZE = sh("echo $BUGLE_SIZE")


@pytest.mark.parametrize("options, sizes", [("-n 1", ["1"] * 2), ("-H node1:2", ["2"] * 4)])
def test_a_count_or_hosts_make_each_task_a_launcher(slurm, options, sizes):
    assert direct(slurm, ["-N1", "-n2"], options.split(), SIZE).succeeds().lines == sizes


@pytest.mark.parametrize("options, sizes", [("", ["1"]), ("-n 3", ["3"] * 3)])
def test_a_step_of_one_task_is_a_launcher(slurm, options, sizes):
    assert direct(slurm, ["-n1", "-c3"], options.split(), SIZE).succeeds().lines == sizes


@pytest.mark.parametrize("shell", [["srun", FOUR_TASKS, "--pty"], ["salloc", FOUR_TASKS]],
                         ids=["srun", "salloc"])
def test_an_interactive_shell_runs_a_launcher(slurm, shell):
    job = slurm.spawn(shell, "env", "PS1=prompt> ", "bash", "--norc", terminal=True)
    job.wait_for("prompt> ")
    job.type(slurm.line(sh("echo $BUGLE_RANK/$BUGLE_SIZE@$(hostname)")) + " </dev/null; exit\n")
    assert sorted(job.wait_for(r"\d/\d@node\d", 4)) == [
        f"{rank}/4@{host}" for rank, host in enumerate(FOUR_HOSTS)]
    job.succeeds()


@pytest.mark.parametrize("inherited", ["SLURM_PTY_PORT", "BUGLE_RANK"])
def test_a_step_started_from_a_shell_or_a_rank_is_one_job(slurm, inherited):
    job = slurm.command("srun", "-N2", "-n2", slurm.launcher, sh("echo $BUGLE_RANK $BUGLE_SIZE"),
                        env={inherited: "1"})
    assert sorted(job.succeeds().lines) == ["0 2", "1 2"]


def test_a_task_that_never_comes_ends_the_meeting(slurm):
    line = slurm.line("--mca", "plm_launch_timeout", 1, "true")
    job = slurm.command("srun", "-N2", "-n2", "--mpi=pmi2",
                        sh(f"[ $SLURM_PROCID = 1 ] || exec {line}"))
    job.fails(125, "plm_launch_timeout")


@pytest.mark.parametrize("variable", ["SLURM_STEP_ID=x", "SLURM_STEP_NUM_TASKS=1"])
def test_a_bad_step_variable_is_named(slurm, variable):
    job = slurm.command("srun", "-N2", "-n2", "env", variable, slurm.launcher, "true")
    assert job.status == 2
    assert variable.split("=")[0] in job.err

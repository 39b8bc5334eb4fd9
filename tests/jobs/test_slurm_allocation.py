"""Inside an allocation, Bugle needs no options and starts its daemons with one srun."""

import os
import shutil
from pathlib import Path

import pytest

from bench import procfs
from bench.peers import CLUSTER_LIBRARIES, LIBRARIES
from harness import PROBE, assert_greeted, need, sh
from job import stretched

SALLOC = ["salloc", "--quiet"]
SIX_TASKS = ["-N3", "--ntasks-per-node=2"]
SIX_HOSTS = ["node1", "node1", "node2", "node2", "node3", "node3"]
OF_THE_HOST = ("SLURM_CPUS_ON_NODE", "SLURM_TOPOLOGY_ADDR")
WAITING = sh("sleep 600 & echo ready; wait")


def allocated(slurm, allocation, *arguments, **settings):
    return slurm.command(SALLOC, allocation, slurm.launcher, arguments, **settings)


def submitted(slurm, allocation, *arguments, **settings):
    """The output is a FIFO, whose end comes seconds before `sbatch --wait` would notice."""
    script = slurm.script("batch", f"{slurm.line(arguments)}; echo $? >status")
    return slurm.shell(f"""
        sbatch --quiet -o {slurm.gate("out")} -e err {" ".join(allocation)} {script} || exit
        cat out; cat err >&2; exit $(cat status)""", **settings)


@pytest.mark.parametrize("way", [allocated, submitted])
@pytest.mark.parametrize("library", CLUSTER_LIBRARIES)
def test_mpi_needs_no_options(slurm, mpi, library, way):
    job = way(slurm, SIX_TASKS, mpi("hello", library), env=LIBRARIES[library].testbed_environment)
    assert_greeted(job, SIX_HOSTS)


@pytest.mark.parametrize("way", [allocated, submitted])
def test_mpich4_on_one_host(slurm, mpi, way):
    assert_greeted(way(slurm, ["-N1", "-n2"], mpi("hello", "mpich4")), ["node1"] * 2)


@pytest.mark.parametrize("allocation, ranks", [
    ("-N2", [1, 1]), ("-n5", [4, 1]), ("-N2 --exclusive", [4, 4]), ("-n3 -c2", [2, 1])])
def test_there_is_a_rank_for_each_task(slurm, allocation, ranks):
    job = allocated(slurm, allocation.split(), "hostname").succeeds()
    assert job.lines == ["node1"] * ranks[0] + ["node2"] * ranks[1]


@pytest.mark.parametrize("options, hosts", [
    ("-n 3", ["node1", "node1", "node2"]),
    ("-H node3,node1:1", ["node1", "node3"]),
    ("-H node3,node1:1 -n 3", ["node1", "node3", "node3"]),
    ("--hostfile hosts", ["node2", "node2"])])
def test_options_narrow_the_allocation(slurm, options, hosts):
    slurm.write("hosts", "node2\n")
    assert allocated(slurm, SIX_TASKS, options.split(), "hostname").succeeds().lines == hosts


def test_nothing_widens_the_allocation(slurm):
    allocated(slurm, SIX_TASKS, "-H", "node4", "true").fails(2, "node4", "allocation")
    allocated(slurm, SIX_TASKS, "-n", 7, "true").fails(2, "6 slots", "--oversubscribe")


@pytest.mark.parametrize("variable, value", [
    ("SLURM_JOB_NODELIST", "node[1-"), ("SLURM_TASKS_PER_NODE", "2(x4)"),
    ("SLURM_CPUS_PER_TASK", "two")])
def test_a_bad_variable_is_named(slurm, variable, value):
    job = slurm.command(SALLOC, SIX_TASKS, "env", f"{variable}={value}", slurm.launcher, "true")
    job.fails(2, variable)


def test_cpus_per_task_sets_each_ranks_share(slurm):
    ranks = slurm.probed(allocated(slurm, ["-N2", "-n2", "-c1", "--exclusive"], PROBE))
    siblings = Path("/sys/devices/system/cpu/cpu0/topology/thread_siblings").read_text()
    threads = int(siblings.replace(",", ""), 16).bit_count()
    assert [len(rank["cpus"]) <= threads for rank in ranks] == [True, True]


def test_one_srun_and_no_ssh_start_the_daemons(slurm):
    for name in "srun", "ssh":
        slurm.script(f"bin/{name}", f'echo {name} >>{slurm.work}/calls\n'
                                    f'exec {shutil.which(name)} "$@"')
    path = {"PATH": f"{slurm.work}/bin:{slurm.env['PATH']}"}
    job = allocated(slurm, ["-N4"], "hostname", env=path).succeeds()
    assert job.lines == ["node1", "node2", "node3", "node4"]
    assert (slurm.work / "calls").read_text() == "srun\n"


def test_the_daemons_command_line_holds_no_key(slurm):
    job = slurm.spawn(SALLOC, "-N2", slurm.launcher, sh("echo ready; cat"))
    job.wait_for("ready", 2)
    daemons = {procfs.read(pid, "cmdline") for pid in slurm.pids("bugled")}
    assert daemons == {f"{slurm.launcher.with_name('bugled')}\0"}
    job.close_input()
    job.succeeds()


def test_ranks_see_the_jobs_variables_and_none_of_the_daemons_step(slurm):
    job = slurm.command(SALLOC, SIX_TASKS, sh('env >outside; exec "$@"'), "sh",
                        slurm.launcher, PROBE)
    outside = dict(line.partition("=")[::2]
                   for line in (slurm.work / "outside").read_text().splitlines())

    def of_slurm(env):
        return {name: env[name] for name in env
                if name.startswith(("SLURM_", "SRUN_")) and not name.startswith(OF_THE_HOST)}
    assert [of_slurm(rank["env"]) for rank in slurm.probed(job)] == [of_slurm(outside)] * 6


def test_several_launches_run_at_once(slurm):
    """No launch ends before all have started."""
    gates = [slurm.gate(f"gate{index}").name for index in range(3)]
    launches = [slurm.line(sh(f"echo ready; [ $BUGLE_RANK = 0 ] || exit 0; read _ <{gate}"))
                + ' & pids="$pids $!"' for gate in gates]
    script = "\n".join([*launches, "for pid in $pids; do wait $pid || exit; done"])
    job = slurm.spawn(SALLOC, "-N2", sh(script))
    job.wait_for("ready", 6)
    assert len(slurm.ask("squeue", "--noheader", "--steps").splitlines()) == 3
    for gate in gates:
        (slurm.work / gate).write_text("\n")
    job.succeeds()


ONE_TASK = ["srun", "-N1", "-n1", "--ntasks-per-node=1"]


def test_a_launcher_in_a_step_has_the_whole_allocation(slurm):
    job = slurm.command(SALLOC, SIX_TASKS, ONE_TASK, slurm.launcher, "hostname")
    assert job.succeeds().lines == SIX_HOSTS


def test_a_bound_launcher_does_not_confine_the_ranks_on_its_host(slurm):
    cpus = os.sched_getaffinity(0)
    need("two-cpus", len(cpus) >= 2)
    job = slurm.command(SALLOC, SIX_TASKS, ONE_TASK, "taskset", "-c", min(cpus),
                        slurm.launcher, "--bind-to", "none", PROBE)
    assert [(rank["host"], len(rank["cpus"]) > 1) for rank in slurm.probed(job)] == [
        (host, True) for host in SIX_HOSTS]


# Only a step's first host says why it ends, and only if the step is still there when Slurm comes to
# that host. So after SIGTERM these ranks stay until the gate is closed.
LINGERING = sh("""
    exec 3<gate
    trap 'trap "" TERM; read _ <&3; kill -KILL $!; exit 143' TERM
    (trap '' TERM; echo ready; exec sleep 600) & wait""")


@pytest.fixture
def gate(slurm):
    with open(slurm.gate(), "r+b", buffering=0) as held:
        yield held


@pytest.fixture
def waiting(slurm, gate):
    """A job on node1 to node3, and its id."""
    job = slurm.spawn(SALLOC, "-N3", slurm.launcher, LINGERING, limit=90)
    job.wait_for("ready", 3)
    return job, slurm.ask("squeue", "--noheader", "--format=%i").strip()


def assert_told(job, gate, cause):
    """In Slurm's words, beside the one message on what ended the job."""
    job.wait_for(f"(?m)^bugle: .*(?:{cause})")
    gate.close()
    assert len(job.finish().messages) <= 2, str(job)


def assert_ended_by(job, gate, cause):
    assert_told(job, gate, cause)
    assert job.status != 0, str(job)


def test_scancel_ends_the_job(slurm, waiting, gate):
    job, number = waiting
    slurm.ask("scancel", number)
    assert_ended_by(job, gate, "CANCELLED")


def test_a_signal_to_the_daemons_step_ends_the_job(slurm, waiting, gate):
    job, number = waiting
    slurm.ask("scancel", "--signal=TERM", f"{number}.0")
    assert_ended_by(job, gate, "SIGTERM")


def test_scancel_of_the_daemons_step_ends_the_job(slurm, waiting, gate):
    job, number = waiting
    slurm.may_leave_files = True  # Slurm sends SIGKILL to all that could remove them
    slurm.ask("scancel", f"{number}.0")
    assert_ended_by(job, gate, "CANCELLED")


def test_scancel_ends_a_batch_job(slurm, gate):
    script = slurm.script("batch", "exec " + slurm.line(LINGERING))
    log = slurm.gate("log")
    job = slurm.spawn(sh(f"sbatch --quiet -N3 -o {log} {script}; cat {log} >&2"))
    job.wait_for("ready", 3)
    slurm.ask("scancel", "--me")
    assert_told(job, gate, "CANCELLED")


def test_a_time_limit_ends_the_job(slurm, waiting, gate):
    """Slurm looks at the clock every 30 s."""
    job, number = waiting
    slurm.ask("scontrol", "update", f"JobId={number}", "EndTime=now+1")
    assert_ended_by(job, gate, "TIME LIMIT")


def test_a_failed_node_ends_the_job(slurm, waiting, gate):
    """srun and slurmstepd race to say so, each in its own words."""
    job, _ = waiting
    slurm.ask("scontrol", "update", "NodeName=node2", "State=down", "Reason=test")
    try:
        assert_ended_by(job, gate, "Node failure on node2|DUE TO NODE FAILURE")
    finally:
        # The node may have come back by itself.
        slurm.ask(sh("scontrol update NodeName=node2 State=resume 2>/dev/null || true"))


def test_a_killed_launcher_leaves_nothing(slurm):
    """The allocation outlives it, so Slurm does not clean up in its place."""
    job = slurm.spawn(SALLOC, "-N3", sh(f"{slurm.line(WAITING)}; echo gone; read _"))
    job.wait_for("ready", 3)
    of_the_job = slurm.pids("bugle", "bugled", "bugle-keeper", "srun", "sleep")
    procfs.kill(slurm.pids("bugle"))
    job.wait_for("gone")
    procfs.await_exit(of_the_job, stretched(15))
    assert not of_the_job & slurm.pids()
    job.type("\n")
    job.finish()


def test_each_host_keeps_to_the_gpus_that_slurm_gave_it(slurm):
    prolog = slurm.script("prolog", "echo export CUDA_VISIBLE_DEVICES=${SLURMD_NODENAME#node},7")
    arguments = ["--mca", "plm_slurm_args", f"--task-prolog={prolog}"]
    report = sh("echo $SLURMD_NODENAME $CUDA_VISIBLE_DEVICES")
    for option, expected in ([], ["node1 1,7", "node2 2,7"]), (["--gpus-per-rank", 1],
                                                               ["node1 1", "node2 2"]):
        job = slurm.command("salloc", "-Q", "-N2", "-w", "node1,node2", slurm.launcher, arguments,
                            option, report, env={"CUDA_VISIBLE_DEVICES": "5"})
        assert sorted(job.succeeds().lines) == expected


def test_a_signal_for_the_steps_reaches_the_ranks_on_the_batch_host_too(slurm):
    # Slurm signals one process after another, so the child must not end the wait first.
    rank = sh("trap 'echo got it; kill $!; exit 0' USR1; "
              "(trap '' USR1; echo ready $SLURM_JOB_ID; exec sleep 600) & wait")
    script = slurm.script("batch", slurm.line(rank))
    job = slurm.spawn(sh(f"sbatch --quiet -N2 -n2 -o {slurm.gate('out')} {script}; cat out"))
    [number, _] = job.wait_for(r"ready (\d+)\n", 2)
    slurm.ask("scancel", "--signal=USR1", number)
    assert job.finish().lines.count("got it") == 2

"""MPI_Comm_spawn, through each protocol. programs/spawn.c explains its arguments."""

import re
import signal
import sys
from importlib.util import find_spec

import pytest

from bench import procfs
from bench.peers import CLUSTER_LIBRARIES, LIBRARIES, YIELD
from harness import PROGRAMS, build_pmi2_client, exporting, need, records

THREE_HOSTS = ["-H", "node1:2,node2:2,node3:2"]


@pytest.fixture(params=CLUSTER_LIBRARIES)
def spawn(request, mpi):
    """The program, after the options that set its variables."""
    return [exporting(LIBRARIES[request.param].dynamic_environment), mpi("spawn", request.param)]


def with_only(*libraries):
    return pytest.mark.parametrize("spawn", libraries, indirect=True)


both_families = with_only("ompi4", "mpich5")


def children(job, field, parents=1):
    """They merged with their parents into one working communicator."""
    ranks = records(job.succeeds())
    size = len(ranks)
    assert [(rank["size"], rank["sum"]) for rank in ranks] == [
        (str(size), str(sum(range(size))))] * size, str(job)
    assert [rank["role"] for rank in ranks[:parents + 1]] == ["parent"] * parents + ["child"]
    return [rank[field] for rank in ranks[parents:]]


def test_children_merge_with_their_parents(anywhere, spawn):
    job = anywhere.run("-n", 2, spawn, "greet", 3, env={"WORD": "inherited"})
    assert children(job, "word", parents=2) == ["inherited"] * 3


@with_only("ompi4", "ompi5")
def test_children_on_another_host_share_memory_there(cluster, spawn):
    job = cluster.run("-H", "node1:1,node2:2", "-n", 1, spawn, "greet", 2)
    assert (children(job, "host"), job.err) == (["node2"] * 2, "")


def test_several_programs_in_one_spawn(cluster, spawn):
    job = cluster.run(THREE_HOSTS, "-n", 1, spawn, "greet", 1, "host=node3", "+", 2, "host=node2")
    assert children(job, "app") == ["0", "1", "1"]
    assert children(job, "host") == ["node3", "node2", "node2"]


def test_children_take_the_free_slots_of_the_universe(cluster, spawn):
    job = cluster.run(THREE_HOSTS, "-n", 1, spawn, "greet", 4)
    assert children(job, "host") == ["node1", "node2", "node2", "node3"]
    assert {rank["universe"] for rank in records(job)} == {"6"}


@both_families
def test_hydras_universe_size(local, spawn):
    job = local.run("-usize", 9, "-n", 1, spawn, "greet", 1)
    assert [rank["universe"] for rank in records(job.succeeds())] == ["9", "9"]


@both_families
def test_children_may_share_their_parents_cores(cluster, spawn):
    job = cluster.run("-H", "node1:2", spawn, "greet", 3)
    assert children(job, "host", parents=2) == ["node1"] * 3


@both_families
@pytest.mark.parametrize("key", ["host=node5,node6", "hostfile=hosts"])
def test_hosts_that_had_no_daemon(cluster, spawn, key):
    cluster.write("hosts", "node5 slots=1\nnode6 slots=1\n")
    job = cluster.run("-n", 1, spawn, "greet", 2, key)
    assert children(job, "host") == ["node5", "node6"]


@pytest.mark.parametrize("spawn, key, hosts", [
    ("ompi4", "map_by=node", ["node1", "node2", "node3"]),
    ("ompi5", "map_by=ppr:1:node", ["node1", "node2", "node3"]),
    ("ompi4", "npernode=1", ["node1", "node2", "node3"]),
], indirect=["spawn"])
def test_mapping_keys(cluster, spawn, key, hosts):
    job = cluster.run("-H", "node1:4,node2:4,node3:4", "-n", 1, spawn, "greet", 3, key)
    assert sorted(children(job, "host")) == hosts


def test_wdir(remote, spawn):
    folder = remote.write("elsewhere/file", "").parent
    assert children(remote.run("-n", 1, spawn, "greet", 2, f"wdir={folder}"), "folder") == [
        str(folder)] * 2


@with_only("mpich5")
def test_path(remote, spawn):
    """Open MPI does not pass this key on."""
    tools = remote.script("tools/worker", f'WORD=found exec {spawn[-1]} "$@"').parent
    job = remote.run("-n", 1, spawn, "greet", 2, "program=worker", f"path={tools}")
    assert children(job, "word") == ["found"] * 2


@both_families
@pytest.mark.parametrize("deed, greetings", [("nest", 3 + 3), ("repeat", 8 * 3)])
def test_spawning_again(remote, spawn, deed, greetings):
    assert len(records(remote.run("-n", 1, spawn, deed, 2).succeeds())) == greetings


@both_families
@pytest.mark.parametrize("deed, status, cause", [
    ("exit", 7, "status 7"), ("abort", 42, "MPI_Abort"), ("crash", 139, "SIGSEGV")])
def test_a_childs_failure_is_the_jobs(cluster, spawn, deed, status, cause):
    job = cluster.run(THREE_HOSTS, "-n", 1, spawn, deed, 2, "host=node2")
    job.fails(status, "rank 1", "node2", cause)


@both_families
def test_the_job_waits_for_a_child_that_outlives_its_parent(remote, spawn):
    remote.gate()
    job = remote.start("-n", 1, spawn, "linger", 1)
    procfs.await_exit(map(int, job.wait_for(r"left (\d+)\n")), 10)
    remote.shell(": >gate")
    assert "late" in job.succeeds().lines and job.err == "later\n"


@with_only("ompi4")
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_launchers_end_is_the_childrens(cluster, spawn, number):
    job = cluster.start("-n", 1, spawn, "hang", 2, "host=node5,node6")
    job.wait_for("role=child", 2)
    job.signal(number)
    assert job.finish().status in (128 + number, -number)


@with_only("ompi4")
def test_an_agent_that_cannot_run_is_the_callers_error(cluster, spawn):
    agent = cluster.write("agent", "#!/nowhere\n")
    agent.chmod(0o755)
    job = cluster.run("--mca", "plm_ssh_agent", agent, "-n", 1, spawn, "retry", 1, "host=node5")
    assert (job.status, job.lines.count("refused"), len(records(job))) == (0, 1, 2), str(job)
    assert re.search("node5.*cannot run", job.err), str(job)


def test_a_missing_program_is_the_callers_error(remote, spawn):
    job = remote.run("-n", 1, spawn, "retry", 2, "program=./nope")
    assert (job.status, job.lines.count("refused"), len(records(job))) == (0, 1, 2), str(job)


@both_families
@pytest.mark.parametrize("order", ["1 host=node99", "1 wdir=/nowhere", "1 hostfile=absent",
                                   "1 + 1 program=./nope"])
def test_any_spawn_that_cannot_be_done_is_the_callers_error(cluster, spawn, order):
    job = cluster.run("-n", 1, spawn, "retry", order.split())
    assert (job.status, job.lines.count("refused"), len(records(job))) == (0, 1, 2), str(job)


@both_families
def test_in_an_allocation(slurm, spawn):
    job = slurm.command("salloc", "--quiet", "-N3", slurm.launcher, "-n", 1, spawn, "greet", 2)
    assert children(job, "host") == ["node2", "node3"]


def test_pmi2(cluster, built):
    program = build_pmi2_client("pmi2_spawn", built)
    job = cluster.start(THREE_HOSTS, "-n", 1, program, program, "node3", "node2")
    job.wait_for("rank=.*\n", 3)
    [name] = job.wait_for("spawn (.*)\n")
    job.close_input()
    assert records(job.succeeds()) == [
        {"rank": str(rank), "size": "3", "app": app, "host": host, "argument": argument,
         "gift": "pearl", "port": "harbour", "job": name} for rank, (app, host, argument)
        in enumerate([("0", "node3", "first"), ("1", "node2", "a;b"), ("1", "node2", "a;b")])]
    assert "the name is gone" in job.lines


def test_a_failed_spawn_through_pmi2(cluster, built):
    job = cluster.run("-n", 1, build_pmi2_client("pmi2_spawn", built), "./nope", "node0", "node0")
    assert job.status == 0 and "spawn failed" in job.lines, str(job)


def test_mpi4py_futures_across_hosts(cluster):
    need("mpi4py", find_spec("mpi4py"))
    job = cluster.run("-H", "node[1-4]", "-n", 1, sys.executable, PROGRAMS / "pool.py", env=YIELD)
    assert job.succeeds().out == "5 node2 node3 node4\n"


def test_a_singletons_call_passes_a_link_to_bugle(local):
    link = local.work / "mpiexec"
    link.symlink_to(local.launcher)
    hydra = local.script("mpich/mpiexec", 'echo "$0 $*"')
    job = local.command(link, "-pmi_args", 0, env={"PATH": f"{local.work}:{hydra.parent}:/usr/bin"})
    assert job.succeeds().lines == [f"{hydra} -pmi_args 0"]


def test_a_singleton_that_has_only_bugle_is_not_left_waiting(head, mpi):
    (head.work / "mpiexec").symlink_to(head.launcher)
    head.may_leave_files = True  # they would be MPICH's
    job = head.command("env", f"PATH={head.work}", mpi("spawn", "mpich5"), "greet", 1,
                       env=LIBRARIES["mpich5"].dynamic_environment)
    assert job.status != 0 and "bugle -n 1" in job.err, str(job)

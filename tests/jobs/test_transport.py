"""Messages through libbugle, over libfabric and over the real libpsm2 on a stand-in driver."""

import itertools
import os
import platform
import subprocess

import pytest

from harness import need, records, sh
from hfi_driver import MTU, SOURCES, Adapters
from hfi_sysfs import Unit
from outside import INFO, PREFIX, build

FAR = "60000"  # a CPU that no rank has


@pytest.fixture
def courier(built):
    return build(SOURCES / "courier.cpp", built / "courier", "bugle", "-std=c++20", "-O1")


@pytest.fixture
def node(cluster):
    """One host, whose /dev/shm is checked after every run."""
    return cluster.spread(1)


@pytest.fixture
def adapters(tmp_path, built):
    need("psm2", platform.machine() == "x86_64")
    count = itertools.count()
    return lambda *units: Adapters(tmp_path / f"adapters{next(count)}", built, *units)


@pytest.fixture(params=["shm", "tcp", "hfi"])
def carrier(request):
    """The variables that select it."""
    if request.param == "hfi":
        return request.getfixturevalue("adapters")(Unit(), Unit()).env
    return {"BUGLE_MCA_transport_ofi_provider": request.param}


def column(job, name):
    return [record[name] for record in records(job.succeeds())]


def errors(job):
    return [line for line in job.err.splitlines() if line.startswith(("error: ", "bugle: "))]


def assert_failed(job, *facts):
    assert job.status != 0 and any(all(fact in line for fact in facts) for line in errors(job)), (
        str(job))


def test_every_size_arrives_intact_on_one_host(node, courier, carrier):
    job = node.run("-n", 3, courier, "sizes", env=carrier)
    assert column(job, "transport") == ["hfi" if "STAND_IN" in carrier else "ofi"] * 3


def test_every_size_arrives_intact_across_four_hosts(cluster, courier):
    assert column(cluster.spread(4).run("-n", 5, courier, "sizes"), "transport") == ["ofi"] * 5


@pytest.mark.parametrize("plugin", ["none", "pmix"])
def test_every_size_arrives_intact_under_srun(slurm, courier, adapters, plugin):
    srun = ["srun", f"--mpi={plugin}"]
    assert column(slurm.command(srun, "-N4", courier, "sizes"), "transport") == ["ofi"] * 4
    host = adapters(Unit(), Unit())
    job = slurm.command(srun, "-N1", "-n2", courier, "sizes", env=host.env)
    assert column(job, "transport") == ["hfi"] * 2 and sorted(host.events("opened")) == [0, 1]


def test_tags_sources_and_order(node, courier, carrier):
    job = node.run("-n", 3, courier, "matching", env=carrier)
    version = subprocess.check_output(["pkg-config", "--modversion", "libfabric"], text=True)
    if "shm" in carrier.values() and version.startswith("1.17."):
        assert_failed(job, "cannot match any_source")
    else:
        job.succeeds()


def test_the_default_provider_has_wildcards(node, courier):
    node.run("-n", 3, courier, "matching").succeeds()


def test_thousands_of_requests_at_once(node, courier, carrier):
    node.run("-n", 2, courier, "backlog", env=carrier).succeeds()


def test_each_mistake_is_named(node, courier, carrier):
    assert errors(node.run("-n", 2, courier, "mistakes", env=carrier).succeeds()) == [
        "error: a job of 2 has no rank 2", "error: a message cannot have tag -1; use 0 or more",
        "error: a message has at most 1073741824 bytes, not 1073741825; split it",
        "error: the message from rank 1 with tag 1 is larger than its buffer in rank 0"]


def test_the_examples_even_on_one_cpu(local):
    local.env["BUGLE_MCA_transport_ofi_provider"] = "shm"
    assert local.command(PREFIX / "examples/token_ring").succeeds().lines == [
        "1 ranks over ofi (shm) add up to 0"]
    crowded = ["taskset", "-c", min(os.sched_getaffinity(0)), local.launcher]
    assert local.command(crowded, "-n", 4, PREFIX / "examples/token_ring").succeeds().lines == [
        "4 ranks over ofi (shm) add up to 6"]
    # Each of its many turns can go to some other process on that CPU first.
    job = local.command(crowded, "-n", 2, PREFIX / "examples/pingpong", limit=240).succeeds()
    assert [int(line.split()[0]) for line in job.out.splitlines()[2:]] == [
        4 ** power for power in range(12)]


def test_only_a_rank_that_selects_a_library_loads_it(local, courier, adapters):
    env = adapters(Unit()).env | {"PSM2_DEVICES": "self,shm"}
    assert column(local.run("-n", 1, courier, "describe", env=env), "libfabric") == ["0"]
    for command in [local.launcher, "-n", 1, courier, "idle"], [INFO]:
        loaded = local.command(command, env=env | {"LD_DEBUG": "files"}).succeeds().err
        assert "libc.so" in loaded and "libpsm2" not in loaded and "libfabric" not in loaded


def test_ranks_agree_on_what_all_of_them_have(remote, courier, adapters):
    host = adapters(Unit())
    script = sh(f'[ $BUGLE_RANK = 0 ] && export BUGLE_MCA_transport_hfi_sysfs={host.sysfs}; '
                f'exec {courier} describe')
    assert column(remote.run("-n", 2, script), "transport") == ["ofi"] * 2
    assert_failed(remote.run("--mca", "transport", "hfi", "-n", 2, script), "no HFI units")
    assert_failed(remote.run("--mca", "transport_ofi_provider", "nope", "-n", 2, courier, "sizes"),
                  'no provider "nope"')


def test_a_killed_rank_ends_the_job_and_leaves_no_memory(node, courier, carrier):
    assert node.run("-n", 2, courier, "killed", env=carrier).status != 0
    assert node.run("-n", 2, sh(f"{courier} killed; exit"), env=carrier).status != 0


def test_a_peer_that_left(node, courier, carrier):
    assert_failed(node.run("-n", 2, courier, "deserted", env=carrier), "rank 1 on node1 has left")


@pytest.mark.parametrize("scene", ["killed", "flood"])
def test_a_dead_peer_under_srun(slurm, courier, carrier, scene):
    hosts = 2 if "tcp" in carrier.values() else 1
    scene = "killed-unnamed" if (hosts, scene) == (2, "killed") else scene
    # srun may drop a step's last output once a task has been killed.
    job = slurm.command("srun", "--mpi=none", f"-N{hosts}", "-n2", "--error=err.%t", courier, scene,
                        env=carrier)
    assert job.status != 0, str(job)
    assert f"rank 1 on node{hosts} has died" in (slurm.work / "err.0").read_text()


def test_the_context_and_its_fields(node, courier, adapters):
    job = node.run("-n", 1, courier, "describe", env=adapters(Unit()).env)
    assert records(job.succeeds()) == [
        {"rank": "0", "transport": "hfi", "unit": "0", "port": "1", "lid": "16", "mtu": str(MTU),
         "id": "0005000000100b02", "libfabric": "0"}]


@pytest.mark.parametrize("library", ["libbugle", "ompi4"])
def test_contexts_open_on_the_units_that_bugle_chose(node, courier, mpi, adapters, library):
    host = adapters(Unit(cpus=FAR), Unit(up=False), Unit(cpus="0-4095"), Unit(cpus="0-4095"))
    program = [courier, "describe"] if library == "libbugle" else [
        "--mca", "pml", "cm", "--mca", "mtl", "psm2", mpi("hello")]
    env = host.env_for_mpi
    chosen = node.run("-n", 2, sh("echo rank=$BUGLE_RANK unit=$HFI_UNIT"), env=env)
    node.run("-n", 2, program, env=env).succeeds()
    assert host.events("opened") == list(map(int, column(chosen, "unit"))) == [2, 3]


def test_a_killed_open_mpi_job_leaves_no_memory(node, mpi, adapters):
    host = adapters(Unit())
    env = host.env_for_mpi
    job = node.run("--mca", "pml", "cm", "--mca", "mtl", "psm2", "-n", 2, mpi("ending"), "killed",
                   env=env)
    assert job.status == 137 and host.events("opened") == [0, 0], job


def test_a_unit_that_has_filled_up_is_tried_four_times_and_then_the_next(node, courier, adapters):
    host = adapters(Unit(), Unit())
    host.set_status(0, contexts=0)
    job = node.run("-n", 1, courier, "describe", env=host.env)
    assert column(job, "unit") == ["1"] and not job.err and host.events("refused") == [0] * 4


def test_stale_rotation_state_stalls_nothing(node, courier, adapters):
    stale = "/dev/shm/psm2_hfi_affinity_shm.$key /dev/shm/sem.psm2_hfi_affinity_shm_rw_mutex.$key"
    script = sh(f"for key in $(seq 0 255); do echo {stale}; done >stale; xargs touch <stale; "
                f"timeout 8 {courier} describe; xargs rm <stale")
    job = node.run("-n", 1, script, env=adapters(Unit(), Unit()).env)
    assert column(job, "transport") == ["hfi"]


def test_each_obstacle_has_its_own_error(local, courier, adapters):
    def run(host, **env):
        return local.command(courier, "describe",
                             env=host.env | {"BUGLE_MCA_transport": "hfi"} | env)
    assert_failed(run(adapters()), "no HFI units were found")
    assert_failed(run(adapters(Unit(up=False), Unit(lid=0))), "no HFI unit is active")
    assert_failed(run(adapters(Unit()), HFI_UNIT="3"), "HFI_UNIT=3 is out of range")
    assert_failed(run(adapters(Unit(free=0), Unit(free=0))), "all HFI contexts are busy on units")


def test_a_rank_without_a_context_fails_them_all(node, courier, adapters):
    host = adapters(Unit())
    host.set_status(0, contexts=1)
    assert_failed(node.run("-n", 2, courier, "sizes", env=host.env), "all HFI contexts are busy")


def test_interrupts_switch_only_when_they_change(node, courier, adapters):
    host = adapters(Unit())
    node.run("--mca", "transport_hfi_interrupts", 0, "-n", 1, courier, "interrupts",
             env=host.env).succeeds()
    assert host.events("interrupts") == [1, 0]


@pytest.mark.parametrize("status, words", [({"device": 0x221}, "has a hardware error"),
                                           ({"port": 0}, "network down")])
def test_a_fault_is_reported_once(node, courier, adapters, status, words):
    host = adapters(Unit())
    job = node.start("--mca", "transport_hfi_link_timeout", 0.2, "-n", 1, courier, "wait",
                     env=host.env)
    job.wait_for("ready")
    host.set_status(0, **status)
    first, *later = job.succeeds().err.splitlines()
    assert words in first and later == ["error: the endpoint was closed by an earlier failure"] * 2

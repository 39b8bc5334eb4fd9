"""Each rank is given HFI units, on hosts whose sysfs is made up."""

import json
import os
import re
import uuid
from collections import Counter
from pathlib import Path

import pytest

from bench.peers import write_topology
from harness import PROBE, need, sh
from hfi_sysfs import Unit, make_sysfs

CPUS = sorted(os.sched_getaffinity(0))
WANTS_PSM2 = {"FI_PROVIDER": "psm2"}


def with_units(site, *units):
    option = ["--mca", "transport_hfi_sysfs", make_sysfs(site.work / "sysfs", *units)]
    site.options += option
    return option


def variable(ranks, name):
    return [rank["env"].get(name) for rank in ranks]


def planned(site, *arguments, **settings):
    return [rank["hfi_units"] for rank in site.plan(*arguments, **settings)["ranks"]]


def info(site, *arguments):
    return site.command(site.launcher.with_name("bugle-info"), "--hfi", arguments).succeeds().out


@pytest.fixture
def two_nodes(tmp_path):
    return ["--topology", write_topology(tmp_path / "host.xml", "pack:2 numa:1 core:4 pu:1")]


def test_info_lists_the_units(local):
    option = with_units(local, Unit(free=3, numa_node=1, cpus="4-6,9"),
                        Unit(numa_node=-1, up=False, lid=0))
    (local.work / "sysfs/mlx5_0").mkdir()
    assert info(local, option).splitlines() == [
        "hfi1_0: active, 3 of 16 contexts free, NUMA node 1, CPUs 4-6,9",
        "  port 1: LinkUp, ACTIVE, LID 0x10",
        "hfi1_1: not active, 16 of 16 contexts free, NUMA node unknown",
        "  port 1: Polling, DOWN, LID 0x0"]
    first, second = json.loads(info(local, option, "--json"))["units"]
    assert first == {
        "unit": 0, "active": True, "contexts": 16, "free_contexts": 3, "numa_node": 1,
        "cpus": [4, 5, 6, 9], "ports": [
            {"port": 1, "active": True, "physical_state": "LinkUp", "state": "ACTIVE", "lid": 16}]}
    assert (second["active"], second["numa_node"]) == (False, None)


def test_a_unit_that_cannot_be_read_is_not_used(local):
    with_units(local, Unit(), Unit())
    (local.work / "sysfs/hfi1_0/ports/1/lid").write_bytes(b"\xff junk")
    (local.work / "sysfs/hfi1_10").mkdir()
    assert planned(local, "-n", 1, "true") == [[1]]


def test_a_host_without_units_gets_nothing(local):
    option = with_units(local)
    assert info(local, option) == "no HFI units\n"
    assert planned(local, "-n", 2, "true") == [[], []]
    [rank] = local.probe("-n", 1)
    assert not [name for name in rank["env"] if re.search("HFI_|PSM2", name)]


def test_stored_units_stand_for_every_host(local, two_nodes):
    with_units(local, Unit(numa_node=1), Unit(numa_node=1), Unit(numa_node=0), Unit(up=False))
    job = [two_nodes, "-H", "aa:4,bb:4", "--map-by", "package", "--rank-by", "fill", "true"]
    assert planned(local, job) == [[2, 0, 1], [2, 0, 1], [0, 1, 2], [1, 0, 2]] * 2
    assert "  HFI 2 (else 0,1): ranks 4-5\n" in local.run("--dry-run", job).succeeds().out


def test_ranks_get_the_units_of_the_plan(anywhere):
    with_units(anywhere, Unit(), Unit(up=False), Unit())
    plan, ranks = planned(anywhere, "-n", 4, PROBE), anywhere.probe("-n", 4)
    assert variable(ranks, "BUGLE_HFI_UNITS") == [",".join(map(str, units)) for units in plan]
    assert variable(ranks, "HFI_UNIT") == [str(units[0]) for units in plan]
    assert Counter(variable(ranks, "HFI_UNIT")) == {"0": 2, "2": 2}


def test_each_host_has_its_own_units(cluster):
    make_sysfs(cluster.work / "node1", Unit(up=False), Unit())
    make_sysfs(cluster.work / "node2", Unit())
    cluster.spread(3)
    # Each host of the testbed has its own /dev/shm.
    link = Path("/dev/shm/sysfs")
    cluster.may_leave_files = True
    cluster.run("-n", 3, sh(f'ln -s "$PWD/$(hostname)" {link}')).succeeds()
    ranks = cluster.probe("--mca", "transport_hfi_sysfs", link, "-n", 3)
    cluster.run("-n", 3, "rm", link).succeeds()
    assert variable(ranks, "HFI_UNIT") == ["1", "0", None]


def test_a_bound_rank_gets_the_unit_near_it(local):
    need("two-cpus", len(CPUS) > 1)
    job = ["-n", 2, "--bind-to", "hwthread"]
    [first], [second] = (rank["cpus"] for rank in local.plan(job, "true")["ranks"])
    with_units(local, Unit(cpus=str(second)), Unit(cpus=str(first)))
    assert variable(local.probe(job), "HFI_UNIT") == ["1", "0"]


def test_each_job_has_a_key_of_its_own_unless_the_user_has_one(anywhere):
    with_units(anywhere, Unit())
    [one], [other] = ({*variable(anywhere.probe("-n", 2), "FI_PSM2_UUID")} for _ in range(2))
    assert uuid.UUID(one) != uuid.UUID(other)
    assert variable(anywhere.probe("-n", 1, env={"FI_PSM2_UUID": one}), "FI_PSM2_UUID") == [one]


def test_the_users_unit_holds_for_its_program_and_the_others_make_room(local):
    with_units(local, Unit(contexts=2), Unit())
    ranks = local.probe("-n", 2, PROBE, ":", "-n", 2, "-env", "HFI_UNIT", 0)
    assert variable(ranks, "HFI_UNIT") == ["1", "1", "0", "0"]
    assert variable(ranks, "BUGLE_HFI_UNITS") == ["1,0", "1,0", "0", "0"]


@pytest.mark.parametrize("size, env", [(2, {"PSM2_MULTIRAIL": "1"}), (5, {})])
def test_no_unit_is_exported_for_several_rails_or_shared_contexts(local, size, env):
    with_units(local, Unit(free=2), Unit(free=2))
    ranks = local.probe("-n", size, env=env)
    assert variable(ranks, "HFI_UNIT") == [None] * size
    assert set(variable(ranks, "BUGLE_HFI_UNITS")) == {"0,1", "1,0"}


@pytest.mark.parametrize("size, env, sharing", [
    (2, {}, None), (4, {}, "0"), (4, {"PSM2_RANKS_PER_CONTEXT": "2"}, None)])
def test_psm2_does_not_share_where_each_rank_has_a_context(local, size, env, sharing):
    with_units(local, Unit(contexts=2), Unit(contexts=2))
    assert variable(local.probe("-n", size, env=env), "PSM2_SHAREDCONTEXTS") == [sharing] * size


def test_an_unknown_policy_is_pointed_out_once(local):
    with_units(local, Unit(), Unit())
    job = local.run("-n", 2, sh("echo $HFI_UNIT"), env={"HFI_SELECTION_ALG": "Fastest"})
    assert job.fails(0, "Fastest", "Round Robin").lines == ["0", "1"]


@pytest.mark.parametrize("unit, env, status, facts", [
    (Unit(up=False), WANTS_PSM2, 125, ["no HFI unit is active"]),
    (Unit(free=0), WANTS_PSM2, 125, ["all HFI contexts are busy"]),
    (Unit(free=1), WANTS_PSM2, 125, ["9 ranks", "at most 8 ranks"]),
    (Unit(), {"HFI_UNIT": "1"}, 2, ["HFI_UNIT=1 is out of range"]),
    (Unit(), {"HFI_PORT": "2"}, 2, ["HFI_PORT=2 is out of range"]),
])
def test_a_job_that_cannot_have_its_contexts_is_not_started(local, unit, env, status, facts):
    with_units(local, unit)
    assert not local.run("-n", 9, "echo", "ran", env=env).fails(status, local.hosts[0], *facts).out


def test_an_mpi_job_across_hosts_is_taken_to_need_contexts(remote, mpi):
    with_units(remote, Unit(free=0))
    remote.run("-n", 2, mpi("hello")).fails(125, "node1", "all HFI contexts are busy")


def test_other_jobs_run_with_the_links_down(local):
    with_units(local, Unit(up=False))
    assert variable(local.probe("-n", 1), "HFI_UNIT") == [None]


def test_other_jobs_run_but_are_told_of_busy_contexts(local):
    with_units(local, Unit(free=0))
    assert local.run("-n", 1, "echo", "ran").fails(0, "busy").out == "ran\n"


def test_an_inner_launch_chooses_afresh(local):
    with_units(local, Unit(), Unit())
    show = sh("echo $HFI_UNIT $FI_PSM2_UUID")
    job = local.run("-n", 1, sh(f"{show[-1]}; {local.line('-n', 2, show)}")).succeeds()
    units, keys = zip(*map(str.split, job.lines))
    assert units == ("0", "0", "1") and len(set(keys)) == 2


def test_an_inner_launch_keeps_the_users_unit(local):
    with_units(local, Unit(), Unit())
    job = local.run("-n", 1, sh(local.line("-n", 2, PROBE)), env={"HFI_UNIT": "1"})
    assert variable(local.probed(job), "HFI_UNIT") == ["1", "1"]


def test_the_choice_leaves_nothing_in_shared_memory_for_the_next_job(cluster):
    with_units(cluster.spread(1), Unit(), Unit())
    cluster.run("-n", 2, sh("kill -KILL $$")).fails(137)
    job = cluster.run("-n", 2, sh("echo $HFI_UNIT; ls /dev/shm | grep -v '^bugle' || :"))
    assert job.succeeds().lines == ["0", "1"]


def test_open_mpi_keeps_psm2(local, mpi):
    with_units(local, Unit())
    assert "psm2" not in local.plan("-n", 2, mpi("hello"))["hints"].get("OMPI_MCA_mtl", "")


def test_tasks_of_srun_get_units(slurm):
    option = with_units(slurm, Unit(), Unit())
    job = slurm.command("srun", "-N2", "--ntasks-per-node=2", slurm.launcher, option,
                        sh("echo $BUGLE_RANK $HFI_UNIT ${#FI_PSM2_UUID}"))
    assert job.succeeds().lines == ["0 0 36", "1 1 36", "2 0 36", "3 1 36"]


def test_a_task_of_srun_keeps_its_own_unit(slurm):
    with_units(slurm, Unit(), Unit(), Unit())
    task = "[ $SLURM_PROCID = 1 ] && export HFI_UNIT=2; exec " + slurm.line(sh("echo $HFI_UNIT"))
    assert slurm.command("srun", "-N1", "-n2", sh(task)).succeeds().lines == ["0", "2"]

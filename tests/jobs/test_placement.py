"""Ranks run where the plan says, on hosts however they are named."""

import json
import os

import pytest

from bench.peers import write_topology
from harness import PROBE, need

CPUS = sorted(os.sched_getaffinity(0))
WHERE = ["sh", "-c", "echo $BUGLE_RANK $(hostname) $BUGLE_LOCAL_SIZE"]


@pytest.fixture
def large_host(tmp_path):
    return write_topology(tmp_path / "host.xml", "pack:2 numa:2 core:4 pu:1")


@pytest.mark.parametrize("options", [
    "-n 1", "-n 2", f"-n {2 * len(CPUS) + 1}", "-n 1 --bind-to core", "-n 2 --bind-to hwthread",
    "-n 2 --bind-to package", "-n 2 --bind-to none",
])
def test_ranks_have_the_affinity_of_the_plan(anywhere, options):
    need("two-cpus", len(CPUS) >= 2)
    planned = [rank["cpus"] or CPUS for rank in anywhere.plan(options.split(), PROBE)["ranks"]]
    assert [seen["cpus"] for seen in anywhere.probe(options.split())] == planned


def test_a_bound_rank_has_fewer_cpus(anywhere):
    need("two-cpus", len(CPUS) >= 2)
    [seen] = anywhere.probe("-n", 1, "--bind-to", "hwthread")
    assert len(seen["cpus"]) == 1


@pytest.mark.parametrize("options, ranks", [([], 1), (["-n", 2], 2)], ids=["slots", "two"])
def test_ranks_stay_inside_a_taskset(local, options, ranks):
    job = local.shell(f"taskset -c {CPUS[-1]} {local.line(options, PROBE)}")
    assert [seen["cpus"] for seen in local.probed(job)] == [CPUS[-1:]] * ranks


@pytest.mark.parametrize("restriction", ["--restrict", "--allow"], ids=["offline", "cpuset"])
def test_slots_are_counted_among_the_usable_cpus(local, tmp_path, restriction):
    topology = write_topology(tmp_path / "host.xml", "pack:1 core:8 pu:1",
                              "--disallowed", restriction, "0x36")
    plan = local.plan("--topology", topology, "true")
    assert [rank["cpus"] for rank in plan["ranks"]] == [[1], [2], [4], [5]]


@pytest.mark.parametrize("ranks", [2, 4, 8])
def test_ranks_get_equal_contiguous_shares(local, large_host, ranks):
    plan, share = local.plan("--topology", large_host, "-n", ranks, "true"), 16 // ranks
    assert [rank["cpus"] for rank in plan["ranks"]] == [
        list(range(first, first + share)) for first in range(0, 16, share)]


def test_an_oversubscribed_host_binds_nothing(local, large_host):
    plan = local.plan("--topology", large_host, "-n", 17, "true")
    assert [rank["cpus"] for rank in plan["ranks"]] == [None] * 17


def test_a_dry_run_starts_nothing(cluster, large_host):
    job = cluster.run("--dry-run", "--json", "--topology", large_host, "-H", "aa,bb", "touch", "f")
    assert {"ras", "plm", "routed"} <= set(json.loads(job.succeeds().out)["components"])
    assert not list(cluster.work.iterdir())


@pytest.mark.parametrize("policy, hosts", [("slot", "1122"), ("node", "1212")])
def test_map_by(cluster, policy, hosts):
    cluster.write("hosts", "\ufeff# saved on Windows\r\nnode1 slots=2\r\n\r\nnode2:2\r\n")
    job = cluster.run("--hostfile", "hosts", "--map-by", policy, WHERE).succeeds()
    assert job.lines == [f"{rank} node{host} 2" for rank, host in enumerate(hosts)]


def test_kinds_of_host_name(cluster, large_host):
    plan = cluster.plan("--topology", large_host,
                        "-H", "a.x.org:1,a.y.org:1,10.0.0.1:1,[fd00::1]:4", "true")
    assert [rank["host"].strip("[]") for rank in plan["ranks"]] == [
        "a.x.org", "a.y.org", "10.0.0.1", *["fd00::1"] * 4]


def test_names_that_differ_in_their_domain_are_two_hosts(head):
    agent = head.script("agent", f"""
        for word; do
          shift
          case $word in a.x.org) word=node1 ;; a.y.org) word=node2 ;; esac
          set -- "$@" "$word"
        done
        exec {head.testbed.agent} "$@" """)
    job = head.run("--mca", "plm_ssh_agent", agent, "-H", "a.x.org,a.y.org", WHERE)
    assert job.succeeds().lines == ["0 node1 1", "1 node2 1"]


def test_an_address_and_a_user_reach_ssh(over_ssh):
    job = over_ssh.run("-H", "10.77.0.2,root@node2", WHERE)
    assert job.succeeds().lines == ["0 node1 1", "1 node2 1"]


def test_no_login_to_this_host_by_any_of_its_names(head):
    job = head.run("--mca", "plm_ssh_agent", "/bin/false",
                   "-H", "node0,localhost,127.0.0.1,10.77.0.1,[::1]", WHERE)
    assert job.succeeds().lines == [f"{rank} node0 5" for rank in range(5)]


def test_slots_typed_for_each_program_add_up(cluster):
    plan = cluster.plan("-H", "node1:2", "-n", 2, "true", ":", "-H", "node1:2,node2:1", "true")
    assert [(rank["app"], rank["host"]) for rank in plan["ranks"]] == [
        (0, "node1"), (0, "node1"), (1, "node1"), (1, "node1"), (1, "node2")]

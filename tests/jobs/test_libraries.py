"""Unmodified programs of each MPI library run with no flags."""

from collections import Counter

import pytest

from bench.peers import CLUSTER_LIBRARIES, LIBRARIES
from harness import ROUTED, assert_greeted, records

MEGABYTE = 1 << 20
ON_DEMAND = {"OMPI_MCA_pmix_base_async_modex": "1", "OMPI_MCA_pmix_base_collect_data": "0"}


def on_testbed(library):
    return LIBRARIES[library].testbed_environment


@pytest.mark.parametrize("ranks", [1, 4])
@pytest.mark.parametrize("library", LIBRARIES)
def test_one_host(local, mpi, library, ranks):
    job = local.run("-n", ranks, mpi("hello", library))
    assert_greeted(job, local.hosts_of(ranks))
    # Open MPI 5 complains of some machines' interfaces, under its own launcher too.
    assert job.err == "" or "reachable pairing" in job.err


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_program_may_outlive_its_wrapper(local, mpi, library):
    assert_greeted(local.run("-n", 2, "setsid", mpi("hello", library)), local.hosts_of(2))


@pytest.mark.parametrize("libraries", [("ompi4", "mpich4"), ("mpich5", "ompi5")], ids="-".join)
def test_programs_of_both_families_are_not_one_job(anywhere, mpi, libraries):
    first, second = (mpi("hello", library) for library in libraries)
    anywhere.run("-n", 1, first, ":", "-n", 1, second).fails(2, first, second, "MPICH", "mpicc")


@pytest.mark.parametrize("in_use", [12, 3])
@pytest.mark.parametrize("routed", ROUTED)
@pytest.mark.parametrize("library", CLUSTER_LIBRARIES)
def test_twelve_hosts_over_ssh(over_ssh, mpi, library, routed, in_use):
    job = over_ssh.run("--hostfile", over_ssh.testbed.hostfile, "--map-by", "node", "-n", in_use,
                       "--mca", "routed", routed, mpi("hello", library), env=on_testbed(library))
    assert_greeted(job, [f"node{rank + 1}" for rank in range(in_use)])


@pytest.mark.parametrize("library", CLUSTER_LIBRARIES)
def test_uneven_hosts_that_include_the_launchers(cluster, mpi, library):
    job = cluster.run("-H", "node1:3,node0:1,node2:2", mpi("hello", library),
                      env=on_testbed(library))
    assert_greeted(job, ["node1"] * 3 + ["node0"] + ["node2"] * 2)


@pytest.mark.parametrize("library", CLUSTER_LIBRARIES)
def test_ranks_dealt_in_turn_find_their_neighbours(remote, mpi, library):
    job = remote.run("-n", 5, mpi("hello", library), env=on_testbed(library))
    assert_greeted(job, remote.hosts_of(5))


def test_daemons_start_daemons_beyond_the_fan_out(head, mpi):
    log = head.work / "logins"
    agent = head.script("agent", f'hostname >>{log}; exec {head.testbed.agent} "$@"')
    job = head.spread(12).run("--mca", "plm_ssh_agent", agent, "--mca", "plm_ssh_fan_out", 2,
                              "-n", 12, mpi("hello"), env=on_testbed("ompi4"))
    assert_greeted(job, head.hosts)
    logins_from = Counter(log.read_text().split())
    assert (logins_from.total(), max(logins_from.values())) == (12, 2)


def test_tree_launch_over_ssh(over_ssh, mpi):
    job = over_ssh.spread(7).run("--mca", "plm_ssh_fan_out", 2, "-n", 7, mpi("hello"),
                                 env=on_testbed("ompi4"))
    assert_greeted(job, over_ssh.hosts)


@pytest.mark.parametrize("library", ["ompi4", "ompi5"])
def test_addresses_are_fetched_on_demand(cluster, mpi, library):
    job = cluster.spread(4).run("-n", 6, mpi("traffic", library),
                                env=on_testbed(library) | ON_DEMAND)
    assert [rank["wrong"] for rank in records(job.succeeds())] == ["0"] * 6


def megabytes_over_tcp(job):
    ranks = records(job.succeeds())
    assert all(rank["wrong"] == "0" for rank in ranks)
    return [int(rank["tcp"]) // MEGABYTE for rank in ranks]


@pytest.mark.parametrize("ranks", [2, 3])
@pytest.mark.parametrize("library", LIBRARIES)
def test_one_hosts_ranks_use_shared_memory(local, mpi, library, ranks):
    assert megabytes_over_tcp(local.run("-n", ranks, mpi("traffic", library))) == [0] * ranks


@pytest.mark.parametrize("library", CLUSTER_LIBRARIES)
def test_only_traffic_between_hosts_uses_tcp(remote, mpi, library):
    job = remote.run("-n", 4, mpi("traffic", library), env=on_testbed(library))
    assert megabytes_over_tcp(job) == [2] * 4


def test_the_user_may_choose_tcp(head, mpi):
    job = head.run("--mca", "btl", "self,tcp", "-n", 2, mpi("traffic"))
    assert megabytes_over_tcp(job) == [1, 1]


@pytest.mark.parametrize("library", LIBRARIES)
def test_several_programs_are_one_job(local, mpi, library):
    identity = mpi("identity", library)
    job = local.run("-H", "localhost:6", "-n", 1, identity, ":", "-n", 2, identity).succeeds()
    assert job.lines == [f"rank={rank} size=3 app={app} universe=6"
                         for rank, app in enumerate([0, 1, 1])]


@pytest.mark.parametrize("library", CLUSTER_LIBRARIES)
def test_several_programs_across_hosts(remote, mpi, library):
    identity = mpi("identity", library)
    job = remote.run("-n", 3, identity, ":", "-n", 2, identity, env=on_testbed(library))
    assert [rank["app"] for rank in records(job.succeeds())] == list("00011")

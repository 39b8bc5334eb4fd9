"""Names, ports, connect and accept. programs/meeting.c explains its arguments."""

import signal

import pytest

from bench.peers import CLUSTER_LIBRARIES, LIBRARIES
from harness import exporting, records
from standing import Dvm


@pytest.fixture(params=CLUSTER_LIBRARIES)
def meeting(request, mpi):
    """The command."""
    return [exporting(LIBRARIES[request.param].dynamic_environment), mpi("meeting", request.param)]


def assert_met(*jobs, size):
    ranks = [rank for job in jobs for rank in records(job.succeeds())]
    assert ranks == [{"rank": str(rank), "size": str(size), "sum": str(sum(range(size)))}
                     for rank in range(size)], str(jobs)
    assert not any("failed" in job.out for job in jobs), str(jobs)


def test_a_name_is_found_only_while_it_is_published(anywhere, meeting):
    lines = anywhere.run("-n", 2, meeting, "names", "ocean", limit=20).succeeds().out.splitlines()
    assert [line.split()[1] for line in lines if line.startswith("looking")] == [
        "failed", "worked", "failed"]
    assert [line for line in lines if "publishing" in line] == [
        "publishing worked", "unpublishing worked"]


def test_two_halves_of_a_launch_meet(anywhere, meeting):
    assert_met(anywhere.run("-n", 4, meeting, "halves", "ocean"), size=4)


def serve(site, meeting, *options):
    server = site.start(options, meeting, "serve", "ocean")
    server.wait_for("publishing worked")
    return server


@pytest.mark.parametrize("callers", ["node2:1,node3:1", "node3:2"], ids=["shared-host", "apart"])
def test_two_jobs_on_standing_daemons_meet(cluster, meeting, callers):
    dvm = Dvm(cluster, "-H", "node[1-3]:2")
    server = serve(cluster, meeting, "-H", "node1:1,node2:1", "-n", 2)
    assert_met(server, cluster.run("-H", callers, "-n", 2, meeting, "call", "ocean"), size=4)
    dvm.stop()


@pytest.mark.parametrize("meeting", ["ompi4", "mpich5"], indirect=True)
def test_a_name_ends_with_its_job(cluster, meeting):
    dvm = Dvm(cluster, "-H", "node1,node2")
    server = serve(cluster, meeting, "-n", 1)
    assert cluster.run("-n", 1, meeting, "look", "ocean").out == "looking worked\n"
    server.signal(signal.SIGTERM)
    server.finish()
    assert cluster.run("-n", 1, meeting, "look", "ocean").out == "looking failed\n"
    dvm.stop()


@pytest.mark.parametrize("meeting", ["ompi4", "mpich5"], indirect=True)
def test_separate_launches_share_no_names(local, meeting):
    server = serve(local, meeting, "-n", 1)
    assert local.run("-n", 1, meeting, "look", "ocean").out == "looking failed\n"
    server.signal(signal.SIGTERM)
    server.finish()

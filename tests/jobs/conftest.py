import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "job", "sanitizers")

from bench import peers, testbed as testbeds  # noqa: E402
from harness import (PROGRAMS, ROUTED, Guest, Site, SlurmSite, build_pmi2_client,  # noqa: E402
                     build_pmix_client, need)
from sanitizers import no_sanitizer_report, pytest_collection_modifyitems  # noqa: E402, F401


@pytest.fixture(scope="session")
def testbed():
    need("root", testbeds.can_start())
    with testbeds.started(12) as started:
        yield started


@pytest.fixture(scope="session")
def slurm_testbed():
    need("root", testbeds.can_start())
    need("slurm", testbeds.has_slurm())
    with testbeds.started(4, "--slurm") as started:
        yield started


@pytest.fixture
def slurm(tmp_path, slurm_testbed):
    """The head of an idle Slurm cluster: node1 to node4, with four CPUs each."""
    with closing(SlurmSite(tmp_path, slurm_testbed)) as site:
        yield site


@pytest.fixture
def local(tmp_path):
    """One host: this one."""
    with closing(Site(tmp_path)) as site:
        yield site


@pytest.fixture
def head(tmp_path, testbed):
    """The testbed's head, with no options."""
    with closing(Site(tmp_path, testbed)) as site:
        yield site


@pytest.fixture
def over_ssh(head):
    need("sshd", testbeds.SSHD.exists())
    return head


@pytest.fixture
def own_cluster(tmp_path):
    """own_cluster(HOSTS, OPTIONS) is the head of a testbed with sshd that the test may spoil."""
    need("root", testbeds.can_start())
    need("sshd", testbeds.SSHD.exists())
    with ExitStack() as stack:
        def start(size, *options):
            started = stack.enter_context(testbeds.started(size, *options))
            return stack.enter_context(closing(Site(tmp_path, started)))
        yield start


@pytest.fixture
def guest():
    need("root", testbeds.can_start())
    with tempfile.TemporaryDirectory(prefix="guest.", dir="/tmp") as folder:
        yield Guest(Path(folder))


@pytest.fixture
def cluster(head):
    """The head, with the testbed's quick stand-in for ssh."""
    head.options += ["--mca", "plm_ssh_agent", head.testbed.agent]
    return head


@pytest.fixture
def remote(cluster):
    """Even ranks on node1, odd ranks on node2."""
    return cluster.spread(2)


@pytest.fixture(params=["local", "remote"])
def anywhere(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=ROUTED)
def overlay(request, cluster):
    """Twelve hosts, under each routed component."""
    cluster.options += ["--mca", "routed", request.param]
    return cluster.spread(12)


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    return tmp_path_factory.mktemp("programs")


@pytest.fixture(scope="session")
def mpi(built):
    """mpi(NAME, LIBRARY) is the path of that program, built with that library."""
    def build(name, library="ompi4"):
        need(library, peers.LIBRARIES[library].installed)
        folder = peers.ROOT / "examples" if name == "hello" else PROGRAMS
        return peers.LIBRARIES[library].build(folder / f"{name}.c", built)
    return build


@pytest.fixture(scope="session")
def pmix_client(built):
    return build_pmix_client("pmix_client", built)


@pytest.fixture(scope="session")
def pmi2_client(built):
    return build_pmi2_client("pmi2_client", built)

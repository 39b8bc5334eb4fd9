"""One binary, built against libbugle, under every starter."""

import re

import pytest

from bench import peers
from harness import need
from outside import PREFIX, actor_in, assert_acted, litter

PLUGINS = {"none": "slurm", "pmi2": "pmi", "pmix": "pmix"}
PEERS = {"ompi4": "pmix", "ompi5": "pmix", "mpich4": "pmi", "mpich5": "pmi"}
AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


@pytest.fixture
def actor(built):
    return actor_in(built)


def launcher_of(name):
    need(name, peers.LIBRARIES[name].installed)
    return [peers.LIBRARIES[name].launcher, *peers.LIBRARIES[name].launcher_options]


def test_alone(local, actor):
    assert_acted(local.command(actor), "singleton", local.hosts)


@pytest.mark.parametrize("ess, version", [("pmix", 1), ("pmi", 1), ("pmi", 2), ("env", 1)])
def test_under_bugle(remote, actor, ess, version):
    chosen = {} if ess == "pmix" else {"BUGLE_MCA_ess": ess}
    job = remote.run("-n", 5, actor, env=chosen | {"BUGLE_MCA_ess_pmi_version": str(version)})
    assert_acted(job, ess, remote.hosts_of(5))


@pytest.mark.parametrize("name, version", [(name, 1) for name in PEERS]
                         + [("mpich4", 2), ("mpich5", 2)])
def test_under_other_launchers(local, actor, name, version):
    job = local.command(launcher_of(name), "-n", 3, actor,
                        env=AS_ROOT | {"BUGLE_MCA_ess_pmi_version": str(version)})
    assert_acted(job, PEERS[name], local.hosts_of(3))


@pytest.mark.parametrize("name", ["mpich4", "mpich5"])
def test_under_hydra_across_hosts(head, actor, name):
    job = head.command(launcher_of(name), "-launcher", "rsh", "-launcher-exec", head.testbed.agent,
                       "-hosts", "node1:2,node2:1", "-n", 5, actor)
    assert_acted(job, "pmi", ["node1", "node1", "node2", "node1", "node1"])


@pytest.mark.parametrize("plugin, version", [("none", 1), ("pmi2", 1), ("pmi2", 2), ("pmix", 1)])
def test_under_srun(slurm, actor, plugin, version):
    job = slurm.command("srun", f"--mpi={plugin}", "-N2", "--ntasks-per-node=2", actor,
                        env={"BUGLE_MCA_ess_pmi_version": str(version)})
    assert_acted(job, PLUGINS[plugin], ["node1", "node1", "node2", "node2"])
    assert not litter(slurm)


@pytest.mark.parametrize("plugin", PLUGINS)
def test_under_bugle_under_srun(slurm, actor, plugin):
    job = slurm.command("srun", f"--mpi={plugin}", "-N2", "--ntasks-per-node=2", slurm.launcher,
                        actor)
    assert_acted(job, "pmix", ["node1", "node1", "node2", "node2"])


@pytest.mark.parametrize("plugin", PLUGINS)
@pytest.mark.parametrize("name", ["bugle", "ompi4", "mpich5"])
def test_a_launcher_inside_a_step_is_the_one_found(slurm, actor, plugin, name):
    launcher = [slurm.launcher] if name == "bugle" else launcher_of(name)
    job = slurm.command("srun", f"--mpi={plugin}", "-n1", "-c3", launcher, "-n", 3, actor,
                        env=AS_ROOT | {"HYDRA_LAUNCHER": "fork"})
    assert_acted(job, PEERS.get(name, "pmix"), ["node1"] * 3)


def test_a_batch_script_runs_it_alone(slurm, actor):
    slurm.command("sbatch", "--wait", "-n4", "-o", "out", "--wrap", actor).succeeds()
    assert "size=1 " in (slurm.work / "out").read_text()


@pytest.mark.parametrize("ess", ["pmix", "pmi"])
def test_abort_under_bugle(anywhere, actor, ess):
    job = anywhere.run("-n", 3, actor, 1, "abort-the-busy", env={"BUGLE_MCA_ess": ess})
    assert job.status == 42 and "out of cheese" in job.err, str(job)


def test_an_abort_never_looks_like_success(local, actor):
    assert local.command(actor, 0, "abort-256").status == 1


@pytest.mark.parametrize("deed", ["leave", "leave-first"])
@pytest.mark.parametrize("ess", ["pmix", "pmi"])
@pytest.mark.parametrize("hosts", ["node1:2", "node1:1,node2:1", "node1:2,node2:2"])
def test_a_barrier_fails_for_a_rank_that_has_left(cluster, actor, hosts, ess, deed):
    job = cluster.run("-H", hosts, actor, 1, deed, env={"BUGLE_MCA_ess": ess}).fails(1)
    assert re.search("rank (1|of this host) ended while others waited", job.err), str(job)


@pytest.mark.parametrize("name", PEERS)
def test_abort_under_other_launchers(local, actor, name):
    local.may_leave_files = True  # they would be the other launcher's
    job = local.command(launcher_of(name), "-n", 3, actor, 1, "abort-the-busy", env=AS_ROOT)
    assert job.status == 42, str(job)


@pytest.mark.parametrize("plugin", PLUGINS)
def test_abort_under_srun_ends_busy_ranks(slurm, actor, plugin):
    job = slurm.command("srun", f"--mpi={plugin}", "-N3", actor, 1, "abort-the-busy")
    assert job.status != 0 and "out of cheese" in job.err, str(job)


def test_parameter_files_are_read_and_the_launchers_names_skipped(local, actor):
    local.write("../home/.bugle/mca-params.conf", "routed = radix\ness = singleton\n")
    job = local.command(actor, env={"PMI_SIZE": "4", "BUGLE_MCA_plm_ssh_agent": "rsh"})
    assert_acted(job, "singleton", local.hosts)
    job = local.command(actor, env={"BUGLE_MCA_ess_folder_timeot": "1"})
    assert job.status == 1 and "did you mean ess_folder_timeout" in job.err, str(job)


def test_the_examples(remote):
    assert remote.run("-n", 3, PREFIX / "examples/census").succeeds().lines == [
        "node1: 0 2", "node2: 1"]
    assert remote.run("-n", 2, PREFIX / "examples/ring").succeeds().lines == [
        "rank 0 of 2 heard from rank 1: hello from node2",
        "rank 1 of 2 heard from rank 0: hello from node1"]

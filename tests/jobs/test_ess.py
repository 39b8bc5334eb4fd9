"""What ess finds under Slurm and CNOS, and how ranks meet in a folder."""

import json
import os
import signal
import subprocess
import time

import pytest

from harness import sh
from job import stretched, wait_until
from outside import INFO, SOURCES, actor_in, assert_acted, litter

PLUGINS = {"none": "slurm", "pmi2": "pmi", "pmix": "pmix"}
LAYOUTS = {
    "block": "-N3 -n6 --ntasks-per-node=2",
    "uneven": "-N3 -n7",
    "cyclic": "-N3 -n7 -m cyclic:block",
    "plane": "-N3 -n8 -m plane=2",
    "wide plane": "-N4 -n14 -m plane=3",
    "arbitrary": "-n5 -m arbitrary -w node2,node1,node2,node3,node1",
    "overcommitted": "-N3 -n14 -O -m cyclic",
}


@pytest.fixture
def actor(built):
    return actor_in(built)


def start(site, program, rank, size, *arguments, **variables):
    """One rank, as a script would start it."""
    env = {"BUGLE_JOB": "a/job", "BUGLE_RANK": str(rank), "BUGLE_SIZE": str(size)} | variables
    return site.spawn(program, arguments, env=env)


def merged(jobs):
    """The first, with the output of them all."""
    for job in jobs[1:]:
        jobs[0].stdout += job.succeeds().stdout
    return jobs[0]


def greetings(site):
    return list(site.home.glob(".bugle/rendezvous-*/lobby-*/inbox/[0-9]*"))


@pytest.mark.parametrize("plugin", PLUGINS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_ess_agrees_with_slurm(slurm, actor, layout, plugin):
    srun = ["srun", f"--mpi={plugin}", LAYOUTS[layout].split()]
    note = "echo $SLURMD_NODENAME $SLURM_LOCALID >task.$SLURM_PROCID"
    job = slurm.command(srun, sh(f"{note}; exec {INFO} --self --json"))
    found = sorted(map(json.loads, job.succeeds().lines), key=lambda self: self["rank"])
    told = [(slurm.work / f"task.{rank}").read_text().split() for rank in range(len(found))]
    hosts = [host for host, _ in told]
    assert [[self["host"], str(self["local_rank"])] for self in found] == told
    assert [self["local_size"] for self in found] == list(map(hosts.count, hosts))
    assert {(self["ess"], self["size"]) for self in found} == {(PLUGINS[plugin], len(found))}
    slurm.await_idle()
    assert_acted(slurm.command(srun, actor), PLUGINS[plugin], hosts)
    assert not litter(slurm)


def test_a_step_of_two_parts_is_one_job(slurm, actor):
    """With --mpi=pmix, Slurm 22.05's srun itself can hang at the end of any such step."""
    job = slurm.command("salloc", "-Q", "-N3", "-n12", "srun", "--mpi=none",
                        "-N1", "-n1", actor, ":", "-N2", "-n2", actor)
    assert_acted(job, "slurm", ["node1", "node2", "node3"])


def test_self_is_one_line(local):
    [line] = local.command(INFO, "--self").succeeds().lines
    assert line.startswith(
        f"ess=singleton rank=0 size=1 local_rank=0 local_size=1 host={local.hosts[0]} ")
    job = local.command(INFO, "--self", env={"PMI_SIZE": "4", "PMI_RANK": "1", "PMI_FD": "77"})
    assert job.status == 2 and "PMI_FD" in job.err and not job.out, str(job)


def test_each_program_of_a_step_is_a_job(slurm, actor):
    job = slurm.command("srun", "--mpi=none", "-N3", sh(f"for i in 1 2 3 4 5; do {actor}; done"))
    assert len(job.succeeds().lines) == 15 and not litter(slurm)


def test_abort_gives_its_status_to_the_waiting_tasks(slurm, actor):
    job = slurm.command("srun", "--mpi=none", "-N3", actor, 2, "abort")
    job.fails(42, "rank 2", "node3", "out of cheese")
    assert not litter(slurm)


def test_cnos(local, actor):
    library = local.work / "libcnos.so"
    subprocess.run(["gcc", "-shared", "-fPIC", SOURCES / "cnos.c", "-o", library], check=True)
    cray = {"LD_PRELOAD": str(library)}
    jobs = [local.spawn(actor, env=cray | {"CNOS_RANK": str(rank)}) for rank in range(5)]
    assert_acted(merged(jobs), "cnos", ["n7", "n3", "n7", "n7", "n3"])
    job = local.command(INFO, "--self", env=cray | {"CNOS_RANK": "3", "CNOS_BROKEN": "1"})
    assert job.status == 125 and "cnos_get_nidpid_map" in job.err, str(job)


def test_two_jobs_meet_at_once(local, actor):
    jobs = [start(local, actor, rank, 3, BUGLE_JOB=name) for rank in (2, 1, 0) for name in "ab"]
    assert_acted(merged(jobs[0::2]), "env", local.hosts_of(3))
    assert_acted(merged(jobs[1::2]), "env", local.hosts_of(3))
    assert not litter(local)


def test_a_killed_job_of_the_same_name_is_not_mistaken_for_ranks(local, actor):
    killed = [start(local, actor, rank, 3) for rank in (1, 2)]
    wait_until(lambda: len(greetings(local)) == 2)
    for job in killed:
        job.signal(signal.SIGKILL)
        job.finish()
    jobs = [start(local, actor, rank, 3) for rank in (0, 1)]
    wait_until(lambda: list(local.home.glob(".bugle/*/job-*/present/1")))
    assert_acted(merged([*jobs, start(local, actor, 2, 3)]), "env", local.hosts_of(3))
    assert not litter(local)


@pytest.mark.parametrize("present, missing", [((0, 2), "ranks 1,3-4"), ((1, 2), "ranks 0,3-4")])
def test_the_deadline_names_the_missing_ranks(local, actor, present, missing):
    timeout = stretched(3)  # those present must all have come by then, and give up in turn
    jobs = [start(local, actor, rank, 5, BUGLE_MCA_ess_folder_timeout=str(timeout + turn))
            for turn, rank in enumerate(present)]
    for job in jobs:
        assert job.finish().status == 1, str(job)
        assert f"{missing} of 5" in job.err and "must be shared" in job.err, str(job)
    assert not litter(local)


@pytest.mark.parametrize("deed", ["leave", "die"])
@pytest.mark.parametrize("culprit", [0, 2])
def test_a_rank_that_ends_early_ends_the_wait(local, actor, culprit, deed):
    jobs = [start(local, actor, rank, 3, culprit, deed) for rank in range(3)]
    jobs.pop(culprit).finish()
    for job in jobs:
        assert job.finish().status == 1 and f"rank {culprit} ended" in job.err, str(job)
    assert not litter(local)


@pytest.mark.parametrize("rank, status", [(0, 0), (1, 1)])
def test_one_rank_twice_is_refused(local, actor, rank, status):
    """A second rank 0 never enters the job. Any other twin does, and fails it."""
    jobs = [start(local, actor, each, 3) for each in range(rank + 1)]
    wait_until(lambda: list(local.home.glob(f".bugle/*/job-*/present/{rank}"))
               and list(local.home.glob(".bugle/*/lobby-*/leader")))
    twin = start(local, actor, rank, 3).finish()
    assert twin.status == 1 and "BUGLE_JOB" in twin.err, str(twin)
    jobs += [start(local, actor, each, 3) for each in range(rank + 1, 3)]
    assert [job.finish().status for job in jobs] == [status] * 3, str(jobs)


def test_local_ranks_that_are_not_so_are_refused(local, actor):
    jobs = [start(local, actor, rank, 2, BUGLE_LOCAL_RANK="0", BUGLE_LOCAL_SIZE="1")
            for rank in range(2)]
    assert all(job.finish().status == 1 and "BUGLE_LOCAL_SIZE" in job.err for job in jobs)


def test_the_folder_is_private_and_old_litter_is_swept(local, actor):
    folder = local.work / f"rendezvous-{os.geteuid()}"
    for name in "job-old", "job-new":
        (folder / name).mkdir(parents=True)
    os.utime(folder / "job-old", (0, time.time() - 8 * 86400))
    folder.chmod(0o777)
    job = start(local, actor, 0, 2, BUGLE_MCA_ess_folder=".").finish()
    assert job.status == 1 and "not a private folder" in job.err, str(job)
    folder.chmod(0o700)
    jobs = [start(local, actor, rank, 2, BUGLE_MCA_ess_folder=".") for rank in range(2)]
    assert_acted(merged(jobs), "env", local.hosts_of(2))
    assert os.listdir(folder) == ["job-new"]


def test_the_launchers_choice_of_component_reaches_the_ranks(local):
    job = local.run("--mca", "ess", "pmi", "-n", 2, local.launcher.with_name("bugle-info"),
                    "--self", "--json")
    assert [json.loads(line)["ess"] for line in job.succeeds().lines] == ["pmi"] * 2

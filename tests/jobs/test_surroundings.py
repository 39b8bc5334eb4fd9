"""What ranks inherit: arguments, variables, directory, limits and descriptors."""

import os
import resource

import pytest

from harness import PROBE, assert_greeted, records, sh

AWKWARD = ["", "two words", "it's", '"quoted"', "new\nline", "$HOME `id` \\ *", "-n", "é", "a=b;c"]


def test_arguments_and_variables_arrive_unchanged(anywhere):
    variables = {f"AWKWARD{index}": text for index, text in enumerate(AWKWARD)}
    given = [["-x", f"X_{name}={text}"] for name, text in variables.items()]
    ranks = anywhere.probed(anywhere.run(given, "-n", 2, PROBE, AWKWARD, env=variables))
    assert [seen["arguments"] for seen in ranks] == [AWKWARD] * 2
    for seen in ranks:
        assert [seen["env"].get(name) for name in variables] == AWKWARD
        assert [seen["env"].get(f"X_{name}") for name in variables] == AWKWARD


def test_x_passes_and_sets(anywhere):
    job = anywhere.run("-x", "KEPT", "-x", "SET=new", "-n", 2, sh("echo $KEPT $SET"),
                       env={"KEPT": "kept", "SET": "old"})
    assert job.succeeds().lines == ["kept new"] * 2


def test_each_program_has_its_own_variables(anywhere):
    show = sh("echo $BUGLE_RANK $ALL $OWN")
    job = anywhere.run("-genv", "ALL", "all", "-n", 1, "-env", "OWN", "own", show,
                       ":", "-n", 1, show)
    assert job.succeeds().lines == ["0 all own", "1 all"]


def test_envlist_passes_only_what_it_names(anywhere):
    job = anywhere.run("-envlist", "A", "-n", 2, "/bin/sh", "-c", "echo $A-$B",
                       env={"A": "a", "B": "b"})
    assert job.succeeds().lines == ["a-"] * 2


def test_the_environment_travels_less_what_belongs_to_a_login(over_ssh):
    login = {"SSH_CONNECTION": "mine", "SSH_AUTH_SOCK": "mine", "SSH_TTY": "mine",
             "HOSTNAME": "mine"}
    [seen] = over_ssh.probe("-H", "node1", env=login | {"PROJECT": "mine"})
    assert [name for name, value in seen["env"].items() if value == "mine"] == ["PROJECT"]
    assert seen["env"]["PATH"].endswith(over_ssh.env["PATH"])


def test_ranks_start_where_the_user_is(anywhere):
    assert [seen["cwd"] for seen in anywhere.probe("-n", 2)] == [str(anywhere.work)] * 2


def test_wdir(anywhere):
    folder = anywhere.write("a folder/file", "").parent
    ranks = anywhere.probe("--wdir", folder.name, "-n", 2)
    assert [(seen["cwd"], seen["env"]["PWD"]) for seen in ranks] == [(str(folder),) * 2] * 2


def test_path_is_searched_first(anywhere):
    folder = anywhere.script("tools/hostname", "echo mine").parent
    assert anywhere.run("--path", folder, "-n", 2, "hostname").succeeds().lines == ["mine"] * 2


def test_a_hundred_ranks_with_few_descriptors(anywhere):
    job = anywhere.shell(f"ulimit -Sn 128; umask 027; {anywhere.line('-n', 100, PROBE)}")
    ranks = anywhere.probed(job)
    assert len(ranks) == 100
    for seen in ranks:
        assert seen["descriptors"] == [0, 1, 2, int(seen["env"]["PMI_FD"])]
        assert seen["umask"] == 0o027
        assert anywhere.testbed or seen["limits"]["files"] == 128


@pytest.mark.parametrize("setting", [":", "trap '' HUP PIPE USR2"])
def test_ranks_have_the_users_signal_settings(local, setting):
    show = ["grep", "-E", "Sig(Blk|Ign)", "/proc/self/status"]
    direct = local.shell(f"{setting}; grep -E 'Sig(Blk|Ign)' /proc/self/status").succeeds()
    assert local.shell(f"{setting}; {local.line('-n', 1, show)}").succeeds().out == direct.out


@pytest.mark.parametrize("stack", ["hard", "4096"])
def test_remote_ranks_get_umask_stack_and_core_limits_only(over_ssh, stack):
    line = over_ssh.line("-H", "node0,node1", PROBE)
    _, usual = over_ssh.probed(over_ssh.shell(line))
    here, there = over_ssh.probed(over_ssh.shell(
        f"umask 077; ulimit -Ss {stack}; ulimit -Sc hard; ulimit -Sl 16; ulimit -Sn 200; {line}"))
    assert (here["limits"]["locked"], there["umask"]) == (16 << 10, 0o077)
    assert here["limits"]["stack"] != usual["limits"]["stack"]
    assert there["limits"] == usual["limits"] | {
        "stack": here["limits"]["stack"], "core": resource.getrlimit(resource.RLIMIT_CORE)[1]}


def test_more_ranks_than_cpus_run_and_yield(local, mpi):
    cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    line = local.line("-n", 8, mpi("identity"), "OMPI_MCA_mpi_oversubscribe")
    ranks = records(local.shell(f"taskset -c {cpus} {line}").succeeds())
    assert [rank["OMPI_MCA_mpi_oversubscribe"] for rank in ranks] == ["1"] * 8


def test_a_missing_folder_for_temporary_files(local):
    where = sh("dirname $BUGLE_SESSION")
    assert local.run("-n", 1, where, env={"TMPDIR": "/absent"}).succeeds().lines == ["/tmp"]
    named = local.work / "new/scratch"
    assert local.run("--tmpdir", named, "-n", 1, where).succeeds().lines == [str(named)]
    assert not list(named.iterdir())
    local.run("--tmpdir", "/proc/absent", "-n", 1, where).fails(125, "/proc/absent")


@pytest.mark.parametrize("library", ["ompi4", "ompi5", "mpich4"])
def test_a_long_tmpdir(local, mpi, library):
    folder = local.home / ("t" * (199 - len(str(local.home))))
    folder.mkdir()
    job = local.run("-n", 2, mpi("hello", library), env={"TMPDIR": str(folder)})
    assert_greeted(job, local.hosts_of(2))
    assert not list(folder.iterdir())


def test_twelve_launches_at_once(anywhere, mpi):
    hello, env = mpi("hello"), {"OMPI_MCA_mpi_yield_when_idle": "1"}
    for job in [anywhere.start("-n", 2, hello, env=env) for _ in range(12)]:
        assert_greeted(job, anywhere.hosts_of(2))


def test_launches_at_once_have_namespaces_of_their_own(local, pmix_client):
    jobs = [local.start("-n", 1, pmix_client) for _ in range(12)]
    assert len({records(job.succeeds())[0]["job"] for job in jobs}) == 12


@pytest.mark.parametrize("library", ["ompi4", "mpich4"])
def test_an_inner_job_is_a_job_of_its_own(anywhere, mpi, library):
    job = anywhere.run("-n", 1, anywhere.launcher, "-n", 2, mpi("hello", library))
    assert_greeted(job, anywhere.hosts[:1] * 2)


@pytest.mark.unsanitized("shadow memory does not fit under ulimit -v")
def test_a_huge_stack_limit_is_for_the_ranks_alone(local):
    line = local.line("-n", 1, sh("ulimit -s"))
    job = local.shell(f"ulimit -v 4000000 -s 3000000; {line}")
    assert job.succeeds().out == "3000000\n"


def test_an_empty_environment(local):
    job = local.shell(f"env -i TMPDIR=$TMPDIR {local.line('-n', 2, 'echo', 'ran')}")
    assert job.succeeds().lines == ["ran"] * 2

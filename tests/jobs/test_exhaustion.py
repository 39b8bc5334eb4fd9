"""Something runs out. Each limit rises step by step, so that every stage of a launch meets it."""

import re
import shlex

import pytest

from bench.peers import BUGLE
from bench.testbed import can_start
from harness import need, records


def limited(site, wrapper, *arguments):
    """The wrapper is a script that runs "$@": the launcher here, or the daemons elsewhere."""
    if site.testbed:
        site.wrap_daemons(wrapper)
        return site.run(arguments)
    return site.command(site.script("wrapper", wrapper), site.launcher, arguments)


def assert_named_until_enough(jobs, limit):
    """Each fails with one message that names the limit, until one has enough."""
    for index, job in enumerate(jobs):
        if job.status == 0:
            assert index > 0, f"the first limit is too high: {job}"
            return job.succeeds()
        assert job.fails(125).err.count("\n") == 1, str(job)
        assert re.search(limit, job.err), str(job)
    pytest.fail("no limit was high enough")


@pytest.mark.unsanitized("the checks need descriptors of their own")
def test_descriptors(anywhere):
    assert_named_until_enough(
        (limited(anywhere, f'ulimit -n {count}; exec "$@"', "-n", 8, "true")
         for count in [*range(8, 40), *range(40, 200, 8)]), "ulimit -n")


@pytest.mark.unsanitized("the checks need descriptors of their own")
def test_descriptors_for_pmix(local, pmix_client):
    assert_named_until_enough(
        (limited(local, f'ulimit -n {count}; exec "$@"', "-n", 12, pmix_client)
         for count in range(50, 200, 3)), "ulimit -n")


@pytest.mark.unsanitized("the leak check needs a process of its own")
def test_processes(anywhere, guest):
    """Root has no such limit."""
    program = guest.copy(BUGLE.with_name("bugled") if anywhere.testbed else BUGLE)
    wrapper = f"""
        shift; export TMPDIR={guest.folder} HOME={guest.folder}
        exec prlimit --nproc={{}} {shlex.join(guest.prefix)} {program} "$@" """
    assert_named_until_enough(
        (limited(anywhere, wrapper.format(count), "--wdir", "/", "-n", 4, "sleep", 0.1)
         for count in range(1, 40)), "ulimit -u")
    assert list(guest.folder.iterdir()) == [program]


@pytest.mark.unsanitized("it reserves terabytes of addresses")
def test_memory(anywhere):
    def loads(megabytes):
        return anywhere.shell(f"ulimit -v {megabytes << 10}; {BUGLE} --version").status == 0
    least = next(filter(loads, range(8, 200, 2)))
    assert_named_until_enough(
        (limited(anywhere, f'ulimit -v {(least + more) << 10}; exec "$@"', "-n", 2, "true")
         for more in [*range(0, 20, 2), *range(20, 1000, 10)]), "ulimit -v")


def in_small_tmpdir(site, option, program):
    """A file system of its own, in which another user's file has taken one page."""
    need("root", can_start())
    small = site.script("small", f"""
        mount -t tmpfs -o {option} tmpfs "$TMPDIR" && echo >"$TMPDIR/other" || exit
        "$@"; status=$?
        ls -A "$TMPDIR" >>{site.work}/left
        exit $status""")
    job = limited(site, f'exec unshare --mount {small} "$@"', "-n", 2, program)
    assert set((site.work / "left").read_text().split()) == {"other"}, str(job)
    return job


def test_files_in_tmpdir(anywhere, pmix_client):
    assert_named_until_enough((in_small_tmpdir(anywhere, f"nr_inodes={count}", pmix_client)
                               for count in range(2, 40)), "No space left.*TMPDIR")


def test_a_job_needs_no_room_in_tmpdir(anywhere, pmix_client):
    job = in_small_tmpdir(anywhere, "size=4096", pmix_client).succeeds()
    assert [rank["right"] for rank in records(job)] == ["2"] * 2

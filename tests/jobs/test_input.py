"""Standard input."""

import hashlib
import random

import pytest

from bench import procfs
from harness import sh

LABELLED = sh('sed "s/^/$BUGLE_RANK /"')


@pytest.mark.unsanitized("a sanitizer holds freed memory back")
def test_a_slow_reader_gets_every_byte_in_bounded_memory(anywhere):
    anywhere.gate()
    reader = anywhere.line("-n", 1, sh("sleep 1; wc -c; read _ <gate"))
    job = anywhere.spawn(sh(f"head -c 200M /dev/zero | {reader}"))
    assert job.wait_for(r"(\d+)\n") == [str(200 << 20)]
    assert max(map(procfs.peak_megabytes, anywhere.pids("bugle", "bugled"))) < 100
    anywhere.shell("echo >gate")
    job.succeeds()


@pytest.mark.parametrize("feed", ["{} <data", "cat data | {}"])
def test_bytes_arrive_unchanged(anywhere, feed):
    data = random.Random(1).randbytes(5_000_000)
    (anywhere.work / "data").write_bytes(data)
    job = anywhere.shell(feed.format(anywhere.line("-n", 1, "sha256sum"))).succeeds()
    assert job.out.split()[0] == hashlib.sha256(data).hexdigest()


def test_a_local_rank_that_reads_nothing_consumes_nothing(local):
    job = local.shell(f"seq 3 | while read i; do {local.line('-n', 1, 'true')}; echo $i; done")
    assert job.succeeds().out == "1\n2\n3\n"


@pytest.mark.parametrize("options, readers", [
    ([], [0]), (["--stdin", "1"], [1]), (["--stdin", "all"], [0, 1, 2]), (["--stdin", "none"], []),
], ids=["default", "1", "all", "none"])
def test_who_reads(anywhere, options, readers):
    job = anywhere.run(options, "-n", 3, LABELLED, input="hello\n").succeeds()
    assert job.lines == [f"{rank} hello" for rank in readers]


def test_endless_input_does_not_keep_the_job_alive(anywhere):
    assert anywhere.shell(f"yes | {anywhere.line('-n', 2, 'head', '-1')}").succeeds().out == "y\n"


def test_closed_input_reads_as_empty(anywhere):
    assert anywhere.shell(anywhere.line("-n", 2, "echo", "ran") + " <&-").succeeds().lines == [
        "ran", "ran"]

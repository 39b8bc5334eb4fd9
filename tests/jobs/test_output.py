"""Standard output and error."""

import random
import re
import sys
from collections import Counter

import pytest

from bench import procfs
from harness import sh

BOTH_STREAMS = sh("echo out$BUGLE_RANK; echo err$BUGLE_RANK >&2")
# Writes of 4,096 bytes, as from stdio, never end where a line does.
LONG_LINES = [sys.executable, "-c", """
import os
text = (b"abcd"[int(os.environ["BUGLE_RANK"]):][:1] * 5000 + b"\\n") * 200
for start in range(0, len(text), 4096):
    os.write(1, text[start:start + 4096])"""]


def test_the_streams_stay_apart(anywhere):
    job = anywhere.run("-n", 2, BOTH_STREAMS).succeeds()
    assert (job.lines, sorted(job.err.split())) == (["out0", "out1"], ["err0", "err1"])


@pytest.mark.parametrize("options, tag", [
    ([], ""), (["-l"], r"\[{rank}\] "), (["--tag-output"], r"\[[^,\]]+,{rank}\]<stdout>: ?"),
    (["-prepend-pattern", "%r|"], r"{rank}\|"),
], ids=["plain", "l", "tag-output", "prepend-pattern"])
def test_long_lines_are_whole_and_tagged_once(anywhere, options, tag):
    counts = Counter(anywhere.run(options, "-n", 4, LONG_LINES).succeeds().lines)
    assert list(counts.values()) == [200] * 4
    for rank, (letter, line) in enumerate(zip("abcd", sorted(counts))):
        assert re.fullmatch(tag.format(rank=rank) + letter + "{5000}", line)


def test_a_line_that_comes_in_pieces_is_tagged_once(anywhere):
    job = anywhere.start("-l", "-n", 1, sh("printf 'name? '; read name; echo $name"))
    job.wait_for(r"name\? ")
    job.type("Ada\n")
    assert job.succeeds().out == "[0] name? Ada\n"


def test_bytes_pass_unchanged(anywhere):
    data = random.Random(1).randbytes(3_000_000) + bytes(1_000_000)
    (anywhere.work / "some.bin").write_bytes(data)
    same = anywhere.run("-n", 1, "cat", "some.bin").succeeds().stdout == data
    assert same


def test_a_prompt_appears_within_a_tenth_of_a_second(anywhere):
    job = anywhere.start("-n", 2, sh(r"while read step; do printf '\nstep %s> ' $step; done"))
    delays = []
    for step in range(6):
        asked_at = job.elapsed
        job.type(f"{step}\n")
        job.wait_for(f"step {step}> ")
        delays.append(job.elapsed - asked_at)
    job.close_input()
    job.succeeds()
    assert min(delays) < 0.1  # the best, because a busy machine delays any one of them


def test_a_closed_pipe_ends_the_job_quietly(anywhere):
    job = anywhere.shell(f"{anywhere.line('-n', 2, 'yes')} | head -1").succeeds()
    assert (job.out, job.err) == ("y\n", "")


def test_output_that_cannot_be_written_fails_the_job(anywhere):
    job = anywhere.shell(anywhere.line("-n", 2, "echo", "lost") + " >/dev/full")
    assert job.status != 0
    job.fails(job.status, "No space left on device")


@pytest.mark.unsanitized("a sanitizer holds freed memory back")
def test_a_slow_reader_loses_nothing_and_memory_is_bounded(anywhere):
    writers = anywhere.line("-n", 2, sh("head -c 150M /dev/zero; echo sent >&2; cat"))
    job = anywhere.spawn(sh(f"{writers} | (sleep 1; wc -c)"))
    job.wait_for("sent", 2)
    assert max(map(procfs.peak_megabytes, anywhere.pids("bugle", "bugled"))) < 100
    job.close_input()
    assert int(job.succeeds().out) == 300 << 20


def test_merged_streams(anywhere):
    job = anywhere.run("--merge-stderr-to-stdout", "-n", 2, BOTH_STREAMS).succeeds()
    assert (job.lines, job.err) == (["err0", "err1", "out0", "out1"], "")


def test_timestamps(local):
    job = local.run("--timestamp-output", "-n", 1, "echo", "hello").succeeds()
    assert re.fullmatch(r".*\d\d:\d\d:\d\d.*hello\n", job.out)


def test_output_filename_gives_each_rank_its_files(anywhere):
    anywhere.run("--output-filename", "logs", "-n", 2, BOTH_STREAMS).succeeds()
    texts = [path.read_text() for path in anywhere.work.rglob("*") if path.is_file()]
    assert sorted(texts) == ["err0\n", "err1\n", "out0\n", "out1\n"]


def test_file_patterns(anywhere):
    job = anywhere.run("-outfile-pattern", "out.%r", "-errfile-pattern", "errors",
                       "-n", 2, BOTH_STREAMS).succeeds()
    files = {path.name: sorted(path.read_text().split()) for path in anywhere.work.iterdir()}
    assert files == {"out.0": ["out0"], "out.1": ["out1"], "errors": ["err0", "err1"]}
    assert job.out + job.err == ""

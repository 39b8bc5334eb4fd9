"""The manual's examples work as they are printed."""

import importlib.util
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from bench import testbed as testbeds
from bench.fabric.generate import generate
from bench.peers import BUGLE, ROOT, YIELD
from harness import PROGRAMS, need
from hfi_sysfs import Unit, make_sysfs
from manual import PAGES, Page, agrees
from outside import PREFIX
from sanitizers import CXX, CXX_FLAGS

ALL = sorted(PAGES)
WITH_EXAMPLES = [path for path in ALL if PAGES[path].commands]

PROFILE = f"""
g++() {{ command {CXX} "$@" {shlex.join(CXX_FLAGS)}; }}
mpicc() {{ mpicc.openmpi "$@"; }}
sbatch() {{ command sbatch "$@" && while [[ $(squeue --noheader) ]]; do sleep 0.05; done; }}
"""


def name_of(path):
    return path.name


def furnish(site, hello):
    """With what the pages take the reader to have."""
    for name in "app", "master", "worker":
        shutil.copy(hello, site.work / name)
    (site.work / "build").symlink_to(PREFIX)
    (site.work / "examples").symlink_to(ROOT / "examples")
    shutil.copy(PROGRAMS / "pool.py", site.work)
    site.write("site.topo", generate(["fattree", "--radix", "8"]))
    make_sysfs(site.work / "sysfs", Unit(cpus="0-3"), Unit(numa_node=1, cpus="4-7"))
    path = f"{BUGLE.parent}:{Path(sys.executable).parent}:{site.env['PATH']}"
    site.env |= YIELD | {"PATH": path, "PREFIX": str(PREFIX)}


def need_tools(commands):
    typed = " ".join(command.text for command in commands)
    need("sshd", testbeds.SSHD.exists())
    need("mpi4py", "pool.py" not in typed or importlib.util.find_spec("mpi4py"))
    need("graphviz", ".svg" not in typed or shutil.which("dot"))


def type_in(site, commands):
    """In one shell. Gives each command's status, and what it printed on either stream."""
    script = "".join(
        f'{{ {command.text}\n}} &>~/{index}.out; last=$?; echo $last >~/{index}.status\n'
        '(exit $last)\n' for index, command in enumerate(commands))
    site.shell(PROFILE + script, limit=120)
    return [(int((site.home / f"{index}.status").read_text()),
             (site.home / f"{index}.out").read_text()) for index in range(len(commands))]


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=name_of)
def test_the_examples_work(slurm, mpi, path):
    page = PAGES[path]
    need_tools(page.commands)
    furnish(slurm, mpi("hello"))
    for block in page.blocks:
        if block.file:
            slurm.write(block.file, block.text)
    results = type_in(slurm, page.commands)
    following = [command.text for command in page.commands[1:]] + [None]
    for command, (status, printed), then in zip(page.commands, results, following):
        if "which this build left out" in printed:
            need("metis", False)
        story = f"$ {command.text}\n{printed}status: {status}"
        assert status == 0 or then == "echo $?", story
        assert command.shown is None or agrees(command.shown, printed.splitlines()), story


@pytest.mark.parametrize("path", ALL, ids=name_of)
def test_every_example_is_run_or_marked(path):
    assert not PAGES[path].untried_lines(), "see The manual's examples, in docs/testing.md"


@pytest.mark.parametrize("path", ALL, ids=name_of)
def test_links_lead_somewhere(path):
    for name, anchor in PAGES[path].links():
        target = (path.parent / name).resolve() if name else path
        assert target.exists() and (not anchor or anchor in PAGES[target].anchors()), (name, anchor)


def test_the_readme_links_to_every_page():
    readme = ROOT / "README.md"
    assert set(PAGES) - {ROOT / name for name, _ in PAGES[readme].links()} == {readme}


@pytest.mark.parametrize("example", [
    "    bugle true", "~~~sh\nbugle true\n~~~", "```\nbugle true\n```", "```bash\nbugle true\n```",
    "```sh norun\nbugle true\n```", "```console\nbugle true\n```", "```text file=unused\na\n```"])
def test_an_untried_example_is_found(example):
    assert Page(f"# Title\n\n{example}\n").untried_lines()[0] == 3


def test_shown_output_is_compared():
    assert agrees(["a", "b ... d"], ["b c d", "a"]) and agrees(["a", "..."], ["a", "b"])
    assert not agrees(["a"], ["a", "b"]) and not agrees(["a", "a", "..."], ["a", "ab"])

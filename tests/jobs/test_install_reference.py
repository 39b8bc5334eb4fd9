"""The manual pages, and the completions as typed into real shells."""

import json
import re

import pytest

from bench.peers import BUGLE
from outside import INFO, PREFIX

pytestmark = pytest.mark.unsanitized("only the plain build generates them")

SHARE = PREFIX / "share"
SHELLS = {
    "bash": (["bash", "--norc"], f"BASH_COMPLETION_USER_DIR={SHARE}/bash-completion; "
                                 "source /usr/share/bash-completion/bash_completion"),
    "zsh": (["zsh", "--no-rcs"], f"fpath+={SHARE}/zsh/site-functions; "
                                 "autoload compinit; compinit -u -D")}
COMPLETIONS = {
    "bugle --overs\t": "--oversubscribe",
    "bugle --xter\t": "--xter",  # it is refused
    "bugle -H a:2,b:2 --map-by nu\t": "-H a:2,b:2 --map-by numa",
    "bugle --bind-to=hw\t": "--bind-to=hwthread",
    "bugle --hostfile hos\t": "--hostfile hosts.txt",
    "bugle --mca routed_radix_f\t8 --mca routed bin\t":
        "--mca routed_radix_fan_out 8 --mca routed binomial",
    "bugle -n 2 bugle-fa\thos\t": "-n 2 bugle-fabric hosts.txt",
    "bugle -n 1 true --overs\t": "-n 1 true --overs",
    "bugle -n 1 true : --wdi\t": "-n 1 true : --wdir",
    "bugle-dvm star\thos\t--hostf\t": "start hosts.txt --hostfile",
    "bugle-fabric rou\thos\t--conn\t": "route hosts.txt --connect-roots",
    "bugle-info --js\t--mca hints f\t": "--json --mca hints false"}


def words_of(site, page):
    [path] = SHARE.glob(f"man/man?/{page}.?")
    text = site.command("mandoc", "-T", "ascii", path).succeeds().out
    return set(re.findall(r"[-\w]+", re.sub(".\b", "", text)))


def test_the_pages_are_well_formed(local):
    pages = list(SHARE.glob("man/man?/*"))
    assert {page.stem for page in pages} > {program.name for program in BUGLE.parent.iterdir()}
    local.command("mandoc", "-T", "lint", "-W", "warning", pages).succeeds()


@pytest.mark.parametrize("line", ["bugle --help all", "bugle-dvm --help", "bugle-info --help",
                                  "bugle-fabric route --help", "bugle-fabric verify --help",
                                  "bugle-fabric draw --help"])
def test_a_page_has_every_option_of_its_program(local, line):
    program, *arguments = line.split()
    text = local.command(BUGLE.with_name(program), arguments).succeeds().out
    options = set(re.findall(r"(?<![-\w])--?[a-zA-Z][-\w]*", text))
    assert options and options <= words_of(local, program)


def test_a_page_has_every_parameter(local):
    parameters = json.loads(local.command(INFO, "--json").succeeds().out)["parameters"]
    assert set(parameters) <= words_of(local, "bugle-mca-params.conf")


@pytest.mark.parametrize("name", SHELLS)
def test_a_shell_completes(local, name):
    argv, setup = SHELLS[name]
    local.write("hosts.txt", "")
    for program in {line.split()[0] for line in COMPLETIONS}:
        local.script(f"bin/{program}", 'echo "<<$*>>"')
    shell = local.spawn(argv, terminal=True, limit=60)
    shell.type(f"{setup}; PATH=$PWD/bin:/usr/bin; echo ready $((1 + 1))\n")
    shell.wait_for("ready 2")
    for count, (typed, expected) in enumerate(COMPLETIONS.items(), 1):
        shell.type(typed + "\n")
        assert shell.wait_for("<<(.*)>>", count)[-1] == expected, str(shell)

"""Debian's MPI applications give the same answers as under Open MPI's own launcher."""

import importlib.util
import re
import shutil
import sys
from contextlib import closing
from pathlib import Path

import pytest

from bench.peers import OMPI4, PEER_ENVIRONMENT, YIELD
from harness import PROGRAMS, Site, need

HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
HPCC_ANSWERS = ["Success", "CommWorldProcs", "HPL_Anorm1", "HPL_Xnorm1", "HPL_XnormI",
                "PTRANS_residual", "MPIRandomAccess_Errors", "MPIFFT_N"]
MELT = Path("/usr/share/lammps/examples/melt/in.melt")


def run(site, *argv):
    return site.run("-n", 4, argv, env=YIELD | {"OMP_NUM_THREADS": "1"}, limit=180).succeeds()


def mpi4py(site):
    need("mpi4py", importlib.util.find_spec("mpi4py"))
    answers = re.findall(r"\d+", run(site, sys.executable, PROGRAMS / "reduce.py").out)
    assert answers[0] == "4"
    return answers


def hpcc(site):
    need("hpcc", shutil.which("hpcc") and HPCC_INPUT.exists())
    site.write("hpccinf.txt", re.sub(r"(?m)^1000(?= +Ns)", "200", HPCC_INPUT.read_text()))
    run(site, "hpcc")
    summary = dict(re.findall(r"(?m)^(\w+)=(.*)", (site.work / "hpccoutf.txt").read_text()))
    assert (summary["Success"], summary["CommWorldProcs"]) == ("1", "4")
    return [summary[name] for name in HPCC_ANSWERS]


def lammps(site):
    need("lammps", shutil.which("lmp") and MELT.exists())
    text = run(site, "lmp", "-in", MELT, "-log", "none").out
    [table] = re.findall(r"(?s)Step +Temp[^\n]*\n(.*)Loop time of \S+ on 4 procs", text)
    return table.split()


@pytest.fixture(scope="module", params=[mpi4py, hpcc, lammps], ids=lambda app: app.__name__)
def application(request):
    return request.param


@pytest.fixture(scope="module")
def reference(application, tmp_path_factory):
    need("ompi4", OMPI4.installed)
    with closing(Site(tmp_path_factory.mktemp("reference"))) as site:
        site.launcher, *site.options = OMPI4.launch
        site.env |= PEER_ENVIRONMENT
        site.may_leave_files = True  # they would be ORTE's
        return pytest.approx(list(map(float, application(site))), rel=1e-6)


def test_one_host(local, application, reference):
    assert list(map(float, application(local))) == reference


def test_four_hosts(cluster, application, reference):
    assert list(map(float, application(cluster.spread(4)))) == reference

"""Groups, where Bugle and the ranks load different versions of OpenPMIx."""

import pytest

from bench.peers import PEERS
from harness import build_pmix_client, need, records


def loading(site, peer, program):
    """Words that run the program on that peer's OpenPMIx, or else on the one it was built with."""
    words = ["env", f"LD_LIBRARY_PATH={PEERS / peer / 'lib' if peer else ''}"]
    if peer:
        library = PEERS / peer / "lib/libpmix.so.2"
        need(peer, library.exists())
        assert str(library) in site.command(words, "ldd", program).succeeds().out
    return [words, program]


@pytest.mark.unsanitized("it would swap the C++ runtime too")
@pytest.mark.parametrize("server", [None, "pmix6"])
@pytest.mark.parametrize("client", ["ompi5", "pmix6"])
def test_each_group_has_one_number_of_its_own(local, built, server, client):
    program = loading(local, client, build_pmix_client("pmix_requests", built))
    local.launcher = loading(local, server, local.launcher)
    ranks = records(local.run("-n", 4, program, "groups", limit=10).succeeds())
    assert [rank["parting"] for rank in ranks] == ["served"] * 4
    [(first, second)] = {(rank["first_id"], rank["second_id"]) for rank in ranks}
    assert first != second

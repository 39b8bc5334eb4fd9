"""Where Bugle or the ranks load another version of OpenPMIx."""

import socket

import pytest

from bench.peers import PEERS
from harness import build_pmix_client, need, records, sh

pytestmark = pytest.mark.unsanitized("it would swap the C++ runtime too")


def loading(site, peer, program):
    """Words that run the program on that peer's OpenPMIx, or else on the one it was built with."""
    words = ["env", f"LD_LIBRARY_PATH={PEERS / peer / 'lib' if peer else ''}"]
    if peer:
        library = PEERS / peer / "lib/libpmix.so.2"
        need(peer, library.exists())
        assert str(library) in site.command(words, "ldd", program).succeeds().out
    return [words, program]


@pytest.mark.parametrize("server", [None, "pmix6"])
@pytest.mark.parametrize("client", ["ompi5", "pmix6"])
def test_each_group_has_one_number_of_its_own(local, built, server, client):
    program = loading(local, client, build_pmix_client("pmix_requests", built))
    local.launcher = loading(local, server, local.launcher)
    ranks = records(local.run("-n", 4, program, "groups").succeeds())
    assert [rank["parting"] for rank in ranks] == ["served"] * 4
    [(first, second)] = {(rank["first_id"], rank["second_id"]) for rank in ranks}
    assert first != second


@pytest.mark.parametrize("server", [None, "pmix6"])
def test_the_server_listens_on_after_another_users_call(local, guest, pmix_client, server):
    local.launcher = loading(local, server, local.launcher)
    job = local.start("-n", 1, sh('echo "$PMIX_SERVER_URI41"; read _; exec "$0" "$@"'),
                      loading(local, None, pmix_client))
    [port] = job.wait_for(r":(\d+)\n")
    with guest.acting():
        stranger = socket.create_connection(("127.0.0.1", int(port)), timeout=30)
    with stranger:
        assert stranger.recv(1) == b""
    job.close_input()
    assert "right=1" in job.succeeds().out

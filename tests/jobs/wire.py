"""The link protocol of docs/architecture.md, and sockets inside the testbed to speak it on."""

import ctypes
import hashlib
import os
import re
import socket
import struct
from collections import defaultdict
from contextlib import contextmanager, suppress

from bench.peers import ROOT

MAGIC, GREETING_BYTES, TAG_BYTES = b"\0bugle\0\n", 48, 16
VERSION = int(re.search(r"protocol_version = (\d+)",
                        (ROOT / "runtime/wire/messages.hpp").read_text())[1])


def enter_network(namespace):
    assert ctypes.CDLL(None).setns(namespace.fileno(), 0) == 0


@contextmanager
def network_of(testbed, host):
    """Sockets that are made meanwhile belong to that host, from which no route leads out."""
    with open("/proc/thread-self/ns/net") as ours, open(testbed.holder(host) / "ns/net") as theirs:
        enter_network(theirs)
        try:
            yield
        finally:
            enter_network(ours)


def listening_ports(testbed, host, loopback):
    """Of Bugle's processes on that host: the PMIx server's, or else those for other daemons."""
    lines = testbed.call("agent", host, "ss -Hltnp").splitlines()
    return [int(line.split()[3].rpartition(":")[2]) for line in lines
            if '"bugle' in line and ("127.0.0.1:" in line) == loopback]


def connect(testbed, source, address):
    with network_of(testbed, source):
        return socket.create_connection(address, timeout=30)


def receive(connection, count):
    """MSG_WAITALL does not wait on a socket that has a timeout."""
    data = b""
    while len(data) < count and (more := connection.recv(count - len(data))):
        data += more
    return data


def answer_to(connection, data):
    """All that the daemon says before it hangs up, which it must do by itself."""
    answer = b""
    with connection, suppress(ConnectionError):
        connection.sendall(data)
        while more := connection.recv(1 << 16):
            answer += more
    return answer


def greeting(daemon, version=VERSION):
    return MAGIC + struct.pack("<II", version, daemon) + os.urandom(32)


def sealed(key, sender, receiver, *parts):
    """The first parts that one side sends after the two greetings."""
    encrypt = ctypes.CDLL("libsodium.so").crypto_aead_chacha20poly1305_encrypt
    derived = hashlib.blake2b(sender + receiver, key=key, digest_size=32).digest()
    stream = b""
    for count, part in enumerate(parts):
        box = ctypes.create_string_buffer(len(part) + TAG_BYTES)
        encrypt(box, None, part, ctypes.c_ulonglong(len(part)), None, ctypes.c_ulonglong(0), None,
                struct.pack("<Q", count), derived)
        stream += box.raw
    return stream


class Tap:
    """Records the TCP streams that pass a testbed host's eth0."""

    ALL_PROTOCOLS, FORCE_BUFFER_SIZE = 3, 33

    def __init__(self, testbed, host):
        with network_of(testbed, host):
            self.socket = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM)
        self.socket.setsockopt(socket.SOL_SOCKET, self.FORCE_BUFFER_SIZE, 16 << 20)
        self.socket.bind(("eth0", self.ALL_PROTOCOLS))
        self.socket.setblocking(False)

    def finish(self):
        """The bytes that were sent to each address and port."""
        segments = defaultdict(dict)
        with self.socket, suppress(BlockingIOError):
            while packet := self.socket.recv(1 << 17):
                if packet[0] == 0x45 and packet[9] == socket.IPPROTO_TCP:
                    source, port, sequence, header = struct.unpack_from("!HHI4xB", packet, 20)
                    if data := packet[20 + (header >> 4) * 4:]:
                        segments[socket.inet_ntoa(packet[16:20]), port, source][sequence] = data
        return [(flow[:2], b"".join(parts[at] for at in sorted(parts)))
                for flow, parts in segments.items()]

"""Have a compile done by an earlier launcher, which stayed behind with its modules loaded.

Loading them takes as long as a small compile. A resident only ever writes a scratch file: the
launcher that asked moves it into place, so one that is interrupted leaves no object.
"""

from __future__ import annotations

import _socket
import marshal
import os
import sys
import zlib

from yalla_lsp.project.command import CompileCommand
from yalla_lsp.substitute.routes.outcome import PLAIN, Outcome

# A compiler that a resident starts inherits these from it, and not from the build.
_INHERITED = (b"Umask", b"Uid", b"Gid", b"Groups", b"Cap", b"NoNewPrivs", b"Seccomp", b"Cpus_")


def ask(command: CompileCommand) -> Outcome | None:
    """None if no resident is free, or none could do it."""
    scratch = f"{command.output}.{os.urandom(4).hex()}.tmp"
    request = command.original_arguments(), command.directory, dict(os.environb), os.isatty(2)
    for address in addresses():
        connection = _socket.socket(_socket.AF_UNIX)
        try:
            connection.connect(address)
            if not is_same_user(connection):
                continue
            send(connection, (*request, scratch))
            outcome = Outcome(PLAIN)
            vars(outcome).update(marshal.loads(receive(connection)))
        except (OSError, EOFError):
            continue
        finally:
            connection.close()
        if outcome.route != PLAIN and not outcome.status:
            os.replace(scratch, command.output)
        return outcome
    return None


def addresses() -> list[bytes]:
    """One for each core, in Linux's abstract namespace. Only like processes come to the same."""
    status, limits, group = (_about_self(name) for name in ("status", "limits", "cgroup"))
    context = (
        [line for line in status.splitlines() if line.startswith(_INHERITED)],
        (limits, group, os.readlink("/proc/self/ns/mnt"), os.stat("/").st_ino),
        (os.getpriority(os.PRIO_PROCESS, 0), os.sched_getscheduler(0)),
        (__file__, sys.version, sys.getfilesystemencoding()),
    )
    key = zlib.crc32(ascii(context).encode())
    return [b"\0yalla-%08x-%d" % (key, slot) for slot in range(len(os.sched_getaffinity(0)))]


def is_same_user(connection: _socket.socket) -> bool:
    """Anyone can take or reach an abstract address."""
    credentials = connection.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12)
    return memoryview(credentials).cast("I")[1] == os.geteuid()


def send(connection: _socket.socket, value: tuple[object, ...] | dict[str, object]) -> None:
    connection.sendall(marshal.dumps(value))  # type: ignore[arg-type]
    connection.shutdown(_socket.SHUT_WR)


def receive(connection: _socket.socket) -> bytes:
    return b"".join(iter(lambda: connection.recv(1 << 20), b""))


def _about_self(name: str) -> bytes:
    with open(f"/proc/self/{name}", "rb") as file:
        return file.read()

"""Stay behind as a resident, and compile for later launchers until none has asked for a while."""

from __future__ import annotations

import contextlib
import gc
import marshal
import os
import resource
import socket
import sys

from yalla_lsp.launcher import residents
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.substitute.routes.choice import compile_fast
from yalla_lsp.substitute.store.stamps import stamp

_IDLE_SECONDS = 600
_MAX_KILOBYTES = 400_000


def serve() -> None:
    """In a process of its own. The build waits until every pipe that it handed out is closed."""
    os.setsid()
    os.closerange(0, os.sysconf("SC_OPEN_MAX"))
    for _ in range(3):
        os.open(os.devnull, os.O_RDWR)
    addresses, code = residents.addresses(), _code()
    while resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < _MAX_KILOBYTES:
        os.chdir("/")
        with _next_launcher(addresses) as connection:
            if any(stamp(path) != known for path, known in code.items()):  # it was upgraded
                return
            if residents.is_same_user(connection):
                _answer(connection)
        code = _code() | code


def _next_launcher(addresses: list[bytes]) -> socket.socket:
    """It holds an address only while it is free. Raises if all are taken, or nobody comes."""
    with socket.socket(socket.AF_UNIX) as listener:
        for address in addresses:
            with contextlib.suppress(OSError):
                listener.bind(address)
                break
        listener.listen(0)
        with contextlib.suppress(TimeoutError):  # a build's next file comes at once
            listener.settimeout(1)
            return listener.accept()[0]
        gc.collect()
        listener.settimeout(_IDLE_SECONDS)
        return listener.accept()[0]


def _answer(connection: socket.socket) -> None:
    request = marshal.loads(residents.receive(connection))
    arguments, directory, environment, is_terminal, scratch = request
    os.chdir(directory)
    os.environb.clear()
    os.environb.update(environment)
    outcome = compile_fast(CompileCommand(arguments, directory), scratch, is_terminal)
    try:
        residents.send(connection, vars(outcome))
    except OSError:  # the launcher was interrupted
        os.unlink(scratch)


def _code() -> dict[str, object]:
    ours = (module for name, module in sys.modules.items() if name.startswith("yalla_lsp"))
    return {module.__file__: stamp(module.__file__) for module in ours if module.__file__}

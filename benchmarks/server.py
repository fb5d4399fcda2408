"""Time the language server, and weigh it, against clangd on heavy files from Debian's packages."""

import argparse
import asyncio
import contextlib
import json
import os
import re
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.server_client import Client

HERE = Path(__file__).parent
FILES = {
    "Asio chat_server": (
        "/usr/share/doc/libboost1.81-doc/examples/libs/asio/example/cpp11/chat/chat_server.cpp"
    ),
    "OpenCV stitching": "/usr/share/doc/opencv-doc/examples/cpp/stitching_detailed.cpp",
    "GoogleTest's tests": "/usr/src/googletest/googletest/test/gtest_unittest.cc",
    "Kokkos bilinear": HERE / "kokkos/bilinear.cpp",
    "Eigen fit": HERE.parent / "examples/eigen/fit.cpp",
    "Bobox mixer": HERE.parent / "examples/bobox/mixer.cpp",
}
INCLUDE_FOLDERS = [
    *(f"/usr/include/{name}" for name in ("opencv4", "eigen3", "trilinos")),
    "/usr/src/googletest/googletest",
    HERE.parent / "examples/bobox/stand_in",
]
FLAGS = ["g++", "-std=c++17", "-O2", *(f"-I{folder}" for folder in INCLUDE_FOLDERS), "-c"]
AUTOMATIC = 2  # as an editor asks for code actions whenever the cursor moves
EDITS = 7
LAUNCHES = 7
# Long enough for a server to finish what it puts off until the user stops typing.
IDLE_SECONDS = 8


class Times(list):
    @contextlib.contextmanager
    def add(self):
        started = time.perf_counter()
        yield
        self.append((time.perf_counter() - started) * 1000)

    @property
    def median(self):
        return statistics.median(self)


class Visit:
    """One server with one file: open it, then type in it with pauses."""

    def __init__(self, path):
        self.uri, self.text = path.as_uri(), path.read_text()
        self.opening, self.edits, self.requests = Times(), Times(), Times()
        self.megabytes = 0

    async def run(self, command, is_probed):
        async with Client.initialized(command) as client:
            probe = asyncio.ensure_future(self._probe(client) if is_probed else asyncio.sleep(0))
            with self.opening.add():
                await client.set_text(self.uri, self.text)
            await asyncio.sleep(IDLE_SECONDS)
            for number in range(EDITS):
                with self.edits.add():
                    await client.set_text(self.uri, f"{self.text}\nint added{number}();\n")
                await asyncio.sleep(1)
            await asyncio.sleep(IDLE_SECONDS)
            self.megabytes = client.megabytes()
            if is_probed:
                assert not probe.done(), probe.result()
            probe.cancel()
        return self

    async def _probe(self, client):
        """Ask all the while, so that many requests fall during a parse."""
        lines = self.text.split("\n")
        include = next(n for n, line in enumerate(lines) if line.startswith("#include"))
        whole = {"start": _position(0), "end": _position(len(lines))}
        while True:
            for at in map(_position, (include, len(lines) // 2)):
                for method, parameters in {
                    "codeAction": {
                        "range": {"start": at, "end": at},
                        "context": {"diagnostics": [], "triggerKind": AUTOMATIC},
                    },
                    "hover": {"position": at},
                    "inlayHint": {"range": whole},
                }.items():
                    with self.requests.add():
                        await client.request(
                            f"textDocument/{method}", textDocument={"uri": self.uri}, **parameters
                        )
                    await asyncio.sleep(0.02)


def _position(line):
    return {"line": line, "character": 10 if line else 0}


async def launch_times(command):
    times = Times()
    for _ in range(LAUNCHES):
        async with contextlib.AsyncExitStack() as stack:
            with times.add():
                await stack.enter_async_context(Client.initialized(command))
    return times


async def megabytes_with_all_open(command, paths):
    async with Client.initialized(command) as client:
        for path in paths:
            await client.set_text(path.as_uri(), path.read_text())
            await asyncio.sleep(IDLE_SECONDS / 2)
        await asyncio.sleep(IDLE_SECONDS)
        return client.megabytes()


async def compare(files, yalla, clangd):
    print(f"initialize: {(await launch_times(yalla)).median:.0f} ms from launch\n")
    print("| File | Lines | Requests: p95, worst | First diagnostics | After an edit | Memory |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, path in files.items():
        ours, theirs = await Visit(path).run(yalla, True), await Visit(path).run(clangd, False)
        cells = [
            name,
            f"{len(ours.text.splitlines()):,}",
            f"{statistics.quantiles(ours.requests, n=20)[-1]:.1f}, {max(ours.requests):.0f} ms",
            f"{ours.opening.median:,.0f} ({theirs.opening.median:,.0f}) ms",
            f"{ours.edits.median:,.0f} ({theirs.edits.median:,.0f}) ms",
            f"{ours.megabytes:,.0f} ({theirs.megabytes:,.0f}) MB",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
    ours, theirs = [await megabytes_with_all_open(it, files.values()) for it in (yalla, clangd)]
    print(f"\nAll open, per file: {ours / len(files):.0f} ({theirs / len(files):.0f}) MB")
    print("clangd's figures are in brackets.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="PATTERN", help="only these files")
    parser.add_argument("--clangd", default="clangd-19")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed server has its bytecode
    files = {name: Path(path) for name, path in FILES.items() if re.search(options.only, name)}
    entries = [
        {"directory": str(path.parent), "file": str(path), "arguments": [*FLAGS, str(path)]}
        for path in files.values()
    ]
    with tempfile.TemporaryDirectory() as build:
        Path(build, "compile_commands.json").write_text(json.dumps(entries))
        clangd = [options.clangd, f"--compile-commands-dir={build}", "--background-index=false"]
        asyncio.run(compare(files, ["yalla-lsp", "-p", build], [*clangd, "--log=error"]))


if __name__ == "__main__":
    main()

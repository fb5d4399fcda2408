"""Compare the editor's time before with a plain compile that is timed by itself."""

import asyncio
import json
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.server import FILES, FLAGS
from benchmarks.server_client import Client

NAMES = ["Asio chat_server", "Kokkos bilinear", "Eigen fit"]
RUNS = 3
UNITS = {"ms": 0.001, "s": 1}


def seconds_of(arguments, folder):
    started = time.perf_counter()
    subprocess.run(arguments, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - started


async def measure(original, folder):
    """Mark the file, build it twice with the editor open, and read what that says."""
    source = folder / original.name
    source.write_text(
        re.sub(r"(?m)^#include.*", r"\g<0> // yalla: substitute", original.read_text())
    )
    compile_it = [*FLAGS, f"-I{original.parent}", source.name]
    entry = {"directory": str(folder), "file": source.name, "arguments": compile_it}
    (folder / "compile_commands.json").write_text(json.dumps([entry]))
    plain = [seconds_of(compile_it, folder)]
    async with Client.initialized(["yalla-lsp"]) as client:
        await client.set_text(source.as_uri(), source.read_text())
        await asyncio.sleep(5)  # for the server to finish its idle work
        for arguments in (
            ["yalla-cc", *compile_it],
            ["yalla", "substitute", source.name],
            ["yalla-cc", *compile_it],
        ):
            await asyncio.to_thread(seconds_of, arguments, folder)
        said = await client.status(source.as_uri(), "fast")
    plain += [seconds_of(compile_it, folder) for _ in range(RUNS - 1)]
    number, unit = re.search(r"against ([\d.]+) (\w+) before", said).groups()
    return float(number) * UNITS[unit], statistics.median(plain)


def main():
    print("| File | The editor's time before | A plain compile | Difference |\n|---|--:|--:|--:|")
    for name in NAMES:
        with tempfile.TemporaryDirectory() as folder:
            shown, plain = asyncio.run(measure(Path(FILES[name]), Path(folder)))
        print(f"| {name} | {shown:.1f} s | {plain:.1f} s | {shown / plain - 1:+.0%} |", flush=True)


if __name__ == "__main__":
    main()

"""What the Bobox analyses add to a reparse, and how long the server and `yalla check` take.

python -m benchmarks.bobox.speed
"""

from __future__ import annotations

import asyncio
import gc
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from benchmarks.server_client import Client
from yalla_lsp.bobox import analysis
from yalla_lsp.frontend.arguments import parser_arguments
from yalla_lsp.frontend.model import Source
from yalla_lsp.frontend.units import UnitCache
from yalla_lsp.project.database import find_command
from yalla_lsp.project.settings import Settings, YieldSettings

EXAMPLE = Path(__file__).parents[2] / "examples/bobox"
FLAGS = ["-std=c++17", f"-I{EXAMPLE}", f"-I{EXAMPLE / 'stand_in'}"]
PRELUDE = '#include "run_model.hpp"\nunsigned scramble(unsigned);\nbool flag();\n'
RUNS = 5


def many_boxes(lines: int) -> str:
    """Copies of the example, each of which has both findings."""
    text = (EXAMPLE / "mixer.cpp").read_text()
    box = text[text.index("class mixer") :]
    return "".join(box.replace("mixer", f"mixer{n}") for n in range(lines // box.count("\n") + 1))


def one_body(statements: list[str]) -> str:
    head = [
        "struct one : bobox::basic_box {",
        "BOBOX_BOX_INPUTS_LIST(in, 0);",
        "void sync_body() {",
    ]
    return "\n".join([*head, "auto x = value_of(pop_envelope(inputs::in()));", *statements, "}};"])


def branches(count: int) -> str:
    return one_body(
        [
            f"if (flag()) {{ {'x = scramble(x); ' * (n % 3 + 1)}{'++x; ' * (n % 5)}}}"
            for n in range(count)
        ]
    )


def straight(lines: int) -> str:
    return one_body([f"x += {n};" if n % 4 else "x = scramble(x);" for n in range(lines)])


def cases() -> dict[str, tuple[str, Settings]]:
    plain = Settings(yield_complex=YieldSettings(model="plain"))
    return {
        "one box": (many_boxes(1), Settings()),
        "2,000 lines of boxes": (many_boxes(2000), Settings()),
        "20,000 lines of boxes": (many_boxes(20_000), Settings()),
        "one body of 2,000 lines": (straight(2000), Settings()),
        "one body of 20,000 lines": (straight(20_000), Settings()),
        "200 ifs": (branches(200), Settings()),
        "200 ifs, plain model": (branches(200), plain),
        "2,000 ifs": (branches(2000), Settings()),
    }


def main() -> None:
    _time_analysis()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_flags.txt").write_text("\n".join(FLAGS))
        asyncio.run(_time_server(Path(folder)))
        _time_check(Path(folder))


async def _time_server(folder: Path) -> None:
    no_box = "".join(f"unsigned f{n}(unsigned x) {{ return scramble(x); }}\n" for n in range(2000))
    texts = {"no box": no_box, "one box": many_boxes(1), "2,000 lines of boxes": many_boxes(2000)}
    async with Client.initialized([Path(sys.executable).with_name("yalla-lsp")]) as client:
        for number, (title, text) in enumerate(texts.items()):
            (path := folder / f"{number}.cpp").write_text(PRELUDE + text)
            uri, samples = path.as_uri(), []
            for keystroke in range(2 * RUNS):
                start = time.perf_counter()
                await client.set_text(uri, f"{PRELUDE}{text}// {keystroke}")
                samples.append(time.perf_counter() - start)
            print(f"keystroke to diagnostics, {title}: {1000 * min(samples):.0f} ms", flush=True)


def _time_check(folder: Path, files: int = 8) -> None:
    for number in range(files):
        (folder / f"{number}.cpp").write_text(PRELUDE + many_boxes(200))
    start = time.perf_counter()
    command = [Path(sys.executable).with_name("yalla"), "check"]
    summary = subprocess.run(command, cwd=folder, capture_output=True, text=True).stderr.strip()
    print(f"yalla check: {time.perf_counter() - start:.1f} s for {summary}")


def _time_analysis() -> None:
    """In processor time."""
    gc.disable()
    units = UnitCache()
    print(f"{'file':28} {'findings':>8} {'reparse ms':>11} {'analysis ms':>12}")
    with tempfile.NamedTemporaryFile(suffix=".cpp") as file:
        arguments = parser_arguments(find_command(Path(file.name), flags=FLAGS))
        for title, (text, settings) in cases().items():
            source = Source(file.name, PRELUDE + text, arguments, {})
            edited = (replace(source, text=f"{source.text}// {n}") for n in range(RUNS))
            samples = [_measure(units, version, settings) for version in edited]
            findings, reparse, added = map(min, zip(*samples, strict=True))
            print(f"{title:28} {findings:8.0f} {reparse:11.0f} {added:12.0f}", flush=True)


def _measure(units: UnitCache, source: Source, settings: Settings) -> tuple[float, float, float]:
    gc.collect()  # as the worker process does: between jobs, and not during one
    start = time.process_time()
    unit = units.parse(source)
    parsed = time.process_time()
    report = analysis.analyze(unit, [source.path], settings)
    return len(report.findings), 1000 * (parsed - start), 1000 * (time.process_time() - parsed)


if __name__ == "__main__":
    main()

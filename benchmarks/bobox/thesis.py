"""The thesis's two benchmarks on the stand-in for Bobox, before and after `yalla check --fix`.

python -m benchmarks.bobox.thesis
"""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
from pathlib import Path

BOXES = Path(__file__).with_name("boxes")
EXAMPLE = Path(__file__).parents[2] / "examples/bobox"
FLAGS = ["-std=c++11", "-O2", "-pthread", f"-I{EXAMPLE}", f"-I{EXAMPLE / 'stand_in'}"]
RUNS = 3

PLAIN_MODEL = '[yield_complex]\nmodel = "plain"\n'
NO_YIELDS = "[yield_complex]\nthreshold = 1000000000\n"
REPEATED = "[prefetch]\ncall_after_execution = true\n"

# For each program: its variants with their settings, and its runs with their arguments.
BENCHMARKS = {
    "prefetch": (
        {"prefetched": NO_YIELDS, "prefetched and repeated": NO_YIELDS + REPEATED},
        {"1 thread": "10000 1", "1 thread, slow source": "10000 1 slow", "2 threads": "10000 2"},
    ),
    "yield": (
        {"yield": PLAIN_MODEL},
        {"2 threads": "10 2", "8 threads, work as sleep": "10 8 sleep"},
    ),
}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        sources = map(str, (EXAMPLE / "stand_in").glob("*.cpp"))
        subprocess.run(["g++", *FLAGS, "-c", *sources], cwd=scratch, check=True)
        print(f"{'benchmark':36} {'variant':24} {'rounds':>10} {'seconds':>8} {'speed-up':>8}")
        for name, (variants, runs) in BENCHMARKS.items():
            programs = {
                variant: _build(Path(scratch), name, settings)
                for variant, settings in {"as written": None, **variants}.items()
            }
            for title, arguments in runs.items():
                _compare(f"{name}, {title}", programs, arguments.split())


def _build(scratch: Path, name: str, settings: str | None) -> Path:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    source = folder / f"{name}.cpp"
    source.write_bytes((BOXES / source.name).read_bytes())
    if settings is not None:
        (folder / ".yalla.toml").write_text(settings)
        yalla = Path(sys.executable).with_name("yalla")
        subprocess.run(
            [yalla, "check", "--fix", source, "--", *FLAGS], check=True, capture_output=True
        )
    subprocess.run(["g++", *FLAGS, source, *scratch.glob("*.o"), "-o", folder / name], check=True)
    return folder / name


def _compare(title: str, programs: dict[str, Path], arguments: list[str]) -> None:
    """The variants take turns, and each is given its best time."""
    measured: dict[str, list[tuple[float, int]]] = {variant: [] for variant in programs}
    results = set()
    for _ in range(RUNS):
        for variant, program in programs.items():
            ran = subprocess.run([program, *arguments], capture_output=True, text=True, check=True)
            rounds, seconds = re.findall(r"[\d.]+", ran.stderr)
            measured[variant].append((float(seconds), int(rounds)))
            results.add(ran.stdout)
    if len(results) > 1:
        raise SystemExit(f"{title}: the variants disagree: {results}")
    baseline, _ = min(measured["as written"])
    for variant, samples in measured.items():
        best, count = min(samples)
        print(
            f"{title:36} {variant:24} {count:10,} {best:8.3f} {baseline / best:7.2f}x", flush=True
        )


if __name__ == "__main__":
    main()

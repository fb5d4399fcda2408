"""Fixed and unfixed boxes, run on the stand-in for Bobox, give the same results."""

# ruff: noqa: E501 (C++ keeps its own line breaks)
import random
import re
import subprocess

import pytest

from tests.bobox.boxes import EXAMPLE, FLAGS, STAND_IN, analyze, applied, expand, fixed
from tests.harness import FIXTURES, require
from yalla_lsp.project.settings import PrefetchSettings, Settings, YieldSettings

COMPILE = ["g++", *FLAGS, "-std=c++11", "-pedantic-errors", f"-I{EXAMPLE}", "-pthread"]
HARNESS = """
// Sends 1 to 12 on each output, the second of which lags.
struct source : bobox::basic_box {
    typedef generic_model<source> model;
    using basic_box::basic_box;
    void sync_body() override {
        for (unsigned n = 1; n <= 24; ++n, yield())
            send_value(this, output_index_type(n > 12), n);
        for (unsigned output : {0, 1}) send_poisoned(output_index_type(output));
    }
};
struct echo : bobox::basic_box {
    typedef generic_model<echo> model;
    using basic_box::basic_box;
    void init_impl() override { prefetch_envelope(input_index_type(0)); }
    void sync_body() override { send_envelope(output_index_type(0), pop_envelope(input_index_type(0))); }
};
// The input `middle` answers the box's own sends.
template <class Box> void run(unsigned threads) {
    example_runtime runtime;
    runtime.with<source>("Source").template with<echo>("Echo").template with<Box>("Box");
    digest = 0;
    const int result = runtime.run(R"(model main<()><()> {
        Source<()><(unsigned), (unsigned)> source;
        Box<(unsigned), (unsigned), (unsigned)><(unsigned), ()> box;
        Echo<(unsigned)><(unsigned)> echo;
        input -> source[0] -> [0]box[0] -> echo -> [2]box[1] -> output;
        source[1] -> [1]box;
    })", threads);
    std::printf("%d %u\\n", result, digest);
}
"""
PRELUDE = """\
#include <mutex>
#include "bobox_basic_box.hpp"
#include "RUN_MODEL"
unsigned digest;
std::mutex mutex;
void mix(unsigned value) { digest = digest * 31 + value; }
struct finished {};
"""


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stand_in")
    require("g++")
    subprocess.run([*COMPILE, "-c", *STAND_IN.glob("*.cpp")], cwd=folder, check=True)

    def built(text, *others):
        (folder / "main.cpp").write_text(text)
        inputs = ["main.cpp", *others, *folder.glob("*.o")]
        subprocess.run([*COMPILE, *inputs, "-o", "program"], cwd=folder, check=True)
        return subprocess.run([folder / "program"], capture_output=True, text=True, timeout=120)

    return built


def statement(chance, depth, in_loop=False):
    def inner(in_loop=in_loop):
        parts = [statement(chance, depth - 1, in_loop) for _ in range(chance.randint(1, 3))]
        gap = chance.choice([" ", "\n"])
        return gap + (parts[0] if len(parts) == 1 else "{\n" + gap.join(parts) + "\n}")

    test = f"digest % {chance.randint(2, 4)}"
    simple = ["mix(1);", "mix(digest >> 3);", "take(inputs::right());", "ask();"]
    simple += [
        f"{{ if ({test}) {jump}; }}" for jump in ["return", *["break", "continue"] * in_loop]
    ]
    nested = [
        lambda: f"{{ if ({test}){inner()} }}",
        lambda: f"if ({test}) {{{inner()} }} else{inner()}",
        lambda: f"for (int i = 0; i < {chance.randint(1, 9)}; ++i){inner(True)}",
        lambda: f"for (unsigned n = {test}; n--;){inner(True)}",
        lambda: f"switch ({test}) {{ case 0:{inner()} break; default:{inner()} }}",
        lambda: "{ std::lock_guard<std::mutex> held(mutex); mix(2); mix(3); mix(4); }",
    ]
    return chance.choice(nested)() if depth and chance.random() < 0.7 else chance.choice(simple)


def random_box(seed):
    chance = random.Random(seed)
    steps = "\n".join(statement(chance, 3) for _ in range(4))
    return expand(f"""
struct box{seed} : bobox::basic_box {{
    typedef generic_model<box{seed}, bobox::BST_STATELESS> model;
    BOBOX_BOX_INPUTS_LIST(left, 0, right, 1, middle, 2);
    using basic_box::basic_box;
    void take(input_index_type input) {{
        auto envelope = pop_envelope(input);
        envelope->is_poisoned() ? throw finished() : mix(value_of(envelope));
    }}
    void ask() {{ send_value(this, output_index_type(0), digest); take(inputs::middle()); }}
    void sync_body() override {{
try {{
take(inputs::left());
{steps}
}} catch (finished) {{ send_poisoned(output_index_type(1)); }}
    }}
}};
""")


def test_random_boxes(build):
    seeds = range(30)
    calls = "".join(f"run<box{seed}>(1); run<box{seed}>(3);\n" for seed in seeds)
    text = PRELUDE.replace("RUN_MODEL", str(EXAMPLE / "run_model.hpp"))
    text += "".join(map(random_box, seeds)) + HARNESS + f"int main() {{\n{calls}}}\n"
    expected = build(text).stdout
    assert {line.split()[0] for line in expected.splitlines()} == {"0"}

    for model, threshold in (("detailed", 9), ("plain", 100)):
        yields = YieldSettings(model=model, threshold=threshold, light_work_divisor=1)
        settings = Settings(prefetch=PrefetchSettings(True), yield_complex=yields)
        findings = analyze(text, settings, standards=[11]).findings
        assert {"left", "right"} <= {finding.subject for finding in findings}
        assert sum(finding.code == "bobox-yield" for finding in findings) > len(seeds)
        result = applied(text, [f.fix for f in findings if f.fix and f.is_certain])
        assert build(result).stdout == expected
        assert not re.search(r"held\(mutex\);[^}]*yield", result)

    # The harness can tell: the prefetch that is never offered does deadlock it.
    reckless = "void init_impl() override { prefetch_envelope(inputs::middle()); } void ask()"
    assert {
        line.split()[0] for line in build(text.replace("void ask()", reckless)).stdout.splitlines()
    } == {"3"}


def test_fixes_of_odd_layouts_compile_and_are_final():
    """Line breaks, comments and missing braces fall anywhere."""
    chance = random.Random(0)
    gaps = [" ", " ", " ", "\n", "\n\t", " // c\n  ", " /* c */ ", "\n// c\n"]
    boxes = "".join(map(random_box, range(100, 160)))
    text = PRELUDE.replace("RUN_MODEL", str(EXAMPLE / "run_model.hpp"))
    text += re.sub(r"\s+", lambda _: chance.choice(gaps), boxes)
    for model, threshold in (("detailed", 7), ("detailed", 30), ("plain", 60)):
        settings = Settings(
            yield_complex=YieldSettings(model=model, threshold=threshold, light_work_divisor=1)
        )
        assert fixed(text, settings, standards=[11]) != text


def test_example(build, tmp_path):
    main, mixer = ((EXAMPLE / name).read_text() for name in ("main.cpp", "mixer.cpp"))
    mixer = mixer.replace("run_model.hpp", str(EXAMPLE / "run_model.hpp"))
    findings = analyze(mixer).findings
    assert [finding.code for finding in findings] == ["bobox-prefetch", "bobox-yield"]
    before, after = (
        build(main.replace('#include "mixer.cpp"', text), EXAMPLE / "scramble.cpp")
        for text in (mixer, applied(mixer, [finding.fix for finding in findings]))
    )
    assert before.stdout.startswith("checksum ")
    assert (after.returncode, after.stdout) == (0, before.stdout)


def test_the_stand_in_has_what_published_programs_use(build):
    names = "types envelope column request results runtime basic_object_factory basic_box_utils"
    includes = "".join(f"#include <bobox_{name}.hpp>\n" for name in names.split())
    lines = build(includes + (FIXTURES / "bobox_names.cpp").read_text()).stdout.splitlines()
    assert lines[:3] == ["3 1 11 12 13", "[[0, 2], [2, 3], [3, 4], [3, 4], [4, 1]]", "digraph {"]
    assert lines[-1] == "0 0"

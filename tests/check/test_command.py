"""`yalla check`, as CI and people run it."""

import json
import subprocess

import pytest

from tests.bobox.boxes import box, compiles
from tests.check.running import check, list_sources
from tests.harness import require

MIXED = box("pop(left);\nif (flag()) return;\npop(right);\nfor (int i = 0; i < 999; ++i) work();")
DECLARED = box("").replace("override {\n\n    }", "override;\n    void init_impl() override;")


def test_text_has_carets_and_notes(folder):
    folder.write("box.cpp", box("/* 箱 */\tpop(left);"))
    done = check(folder, "box.cpp")
    assert done.returncode == 1
    assert done.stdout.splitlines()[:4] == [
        "box.cpp:18:17: warning: subject reads left but does not prefetch it [bobox-prefetch]",
        "   18 |         /* 箱 */    pop_envelope(inputs::left());",
        "      |                     ^~~~~~~~~~~~~~~~~~~~~~~~~~~~",
        "box.cpp:10:7: note: the box",
    ]


def test_fix_applies_what_diff_shows_and_keeps_other_bytes(folder):
    original = b"\xef\xbb\xbf// caf\xe9\r\n" + MIXED.replace("\n", "\r\n").rstrip().encode()
    name = "příliš dlouhá/box.cpp"
    folder.write(name, original)
    diff = subprocess.run(["yalla", "check", "--diff"], cwd=folder.root, capture_output=True)
    assert (diff.returncode, (folder.root / name).read_bytes()) == (1, original)
    subprocess.run(
        [require("patch"), "-p1", "--binary"], cwd=folder.root, input=diff.stdout, check=True
    )
    patched = (folder.root / name).read_bytes()

    folder.write(name, original)
    done = check(folder, "--fix")
    assert (folder.root / name).read_bytes() == patched
    assert patched.startswith(original[:99]) and patched.count(b"\n") == patched.count(b"\r\n")
    assert done.returncode == 1 and "probably reads right" in done.stdout
    assert done.stderr == "Fixed 2 findings in 1 file. 1 finding in 1 file: 1 for --interactive.\n"


def test_interactive_takes_each_answer(folder):
    folder.write("box.cpp", MIXED)
    command = ["yalla", "check", "--interactive"]
    done = subprocess.run(
        command, cwd=folder.root, input="n\nwhat\ny\n", capture_output=True, text=True
    )
    text = folder.read("box.cpp")
    assert "Insert prefetch for right?" in done.stdout and done.returncode == 1
    assert "prefetch_envelope(inputs::right())" in text
    assert "prefetch_envelope(inputs::left())" not in text and "yield" not in text
    assert compiles(text)


def test_json_and_sarif_agree(folder):
    folder.write("a box.cpp", MIXED)
    findings = json.loads(check(folder, "--format", "json").stdout)["findings"]
    [run] = json.loads(check(folder, "--format", "sarif").stdout)["runs"]

    assert [(f["code"], f["line"], f["certain"]) for f in findings] == [
        ("bobox-prefetch", 18, True),
        ("bobox-prefetch", 20, False),
        ("bobox-yield", 21, True),
    ]
    assert [result["level"] for result in run["results"]] == ["warning", "note", "warning"]
    for finding, result in zip(findings, run["results"], strict=True):
        place = result["locations"][0]["physicalLocation"]
        assert place["artifactLocation"]["uri"] == "a%20box.cpp"
        assert place["region"]["startLine"] == finding["line"]
        replacements = result["fixes"][0]["artifactChanges"][0]["replacements"]
        inserted = [replacement["insertedContent"]["text"] for replacement in replacements]
        assert inserted == [edit["text"] for edit in finding["fix"]["edits"]]


def test_sarif_doubles_braces(folder):
    folder.write("box.cpp", "void sync_body() {")
    [run] = json.loads(check(folder, "--format", "sarif").stdout)["runs"]
    [error] = run["invocations"][0]["toolExecutionNotifications"]
    assert error["message"]["text"] == "expected '}}'"


def test_a_named_settings_file_replaces_the_nearest(folder):
    folder.write("box.cpp", box("work(); work();"))
    folder.write(".yalla.toml", "not even TOML")
    folder.write("loose.toml", "[yield_complex]\nthreshold = 900")
    folder.write("attach.cfg", "[yield complex]\n\nthreshold: 40\n")
    assert check(folder, "--config", "loose.toml").returncode == 0
    assert "(threshold 40)" in check(folder, "-c", "attach.cfg").stdout
    assert "threshold = 40" in folder.run("yalla", "config", "-c", "attach.cfg").stdout
    assert "absent.cfg: No such file" in check(folder, "-c", "absent.cfg").stderr


def test_shared_header_is_fixed_once(folder):
    folder.write("include/box.hpp", "#pragma once\n" + box("pop(left);"))
    (folder.root / "link").symlink_to("include")
    folder.write("a.cpp", '#include "include/box.hpp"\n')
    folder.write("b.cpp", '#include "link/box.hpp"\n')
    folder.write("unbuilt.cpp", "sync_body, but not C++")
    list_sources(folder, a=[], b=[])
    done = check(folder, "--fix", "-j", "2")
    assert (done.returncode, done.stdout) == (0, "")
    assert folder.read("include/box.hpp").count("prefetch_envelope") == 1


def test_header_that_flags_change_is_not_fixed(folder):
    folder.write("box.hpp", text := box("#ifndef QUIET\npop(left);\n#endif"))
    for name in "ab":
        folder.write(f"{name}.cpp", '#include "box.hpp"\n')
    list_sources(folder, a=[], b=["-DQUIET"])
    assert "not as every file" in check(folder, "--fix").stdout
    assert folder.read("box.hpp") == text


def test_base_with_heirs_elsewhere_is_not_fixed(folder):
    folder.write("box.hpp", text := box("pop(left);"))
    folder.write("heir.cpp", '#include "box.hpp"\nstruct heir : subject { void sync_body() {} };')
    assert "derives from subject in heir.cpp" in check(folder, "--fix", "box.hpp").stdout
    assert folder.read("box.hpp") == text


def test_helper_that_another_file_may_call_is_not_fixed(folder):
    text = box("heavy();", "void heavy() { for (int i = 0; i < 999; ++i) work(); }")
    folder.write("box.hpp", text)
    folder.write("other.cpp", "void f(subject& box) { box.heavy(); }")
    assert "if other.cpp calls it only" in check(folder, "--fix", "box.hpp").stdout
    assert folder.read("box.hpp") == text
    folder.write("other.cpp", "void heavy();")
    assert check(folder, "--fix", "box.hpp").returncode == 0
    assert "yield();" in folder.read("box.hpp")


def test_body_and_init_in_different_sources(folder):
    folder.write("box.hpp", "#pragma once\n" + DECLARED)
    reads = "pop_envelope(inputs::left()); pop_envelope(inputs::right());"
    folder.write("body.cpp", f'#include "box.hpp"\nvoid subject::sync_body() {{ {reads} }}')
    init = (
        '#include "box.hpp"\nvoid subject::init_impl() {\n  prefetch_envelope(inputs::left());\n}\n'
    )
    folder.write("init.cpp", init)
    assert check(folder, "--fix", "body.cpp").returncode == 0
    assert folder.read("init.cpp") == init.replace(
        "{\n", "{\n  prefetch_envelope(inputs::right());\n"
    )


@pytest.mark.parametrize(
    ("text", "arguments", "complaint"),
    [
        (box("pop(left)"), [], "box.cpp:18:37: error: expected ';'"),
        (box("pop(left);"), ["--", "-std=c++17"], "'bobox_basic_box.hpp' file not found"),
        ("", ["missing.cpp"], "missing.cpp: No such file"),
        ("", ["--diff", "--format", "json"], "cannot go with"),
        ("", ["-p", "missing"], "the build folder missing does not exist"),
    ],
    ids=["syntax", "flags", "path", "options", "build"],
)
def test_what_cannot_be_checked_exits_with_2(folder, text, arguments, complaint):
    folder.write("box.cpp", text)
    done = check(folder, *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr


def test_fixes_that_break_the_code_are_taken_back(folder):
    text = box("for (int i = 0; i < 999; ++i) work();", before="#define yield() @")
    folder.write("box.cpp", text)
    done = check(folder, "--fix")
    assert (done.returncode, folder.read("box.cpp")) == (2, text)
    assert "taken back" in done.stderr


def test_file_without_a_box_is_parsed_only_if_named(folder):
    folder.write("plain.cpp", '#include "boxes.hpp"')
    done = check(folder)
    assert done.returncode == 0 and "Skipped 1 file with no mention of a box" in done.stderr
    done = check(folder, "plain.cpp")
    assert done.returncode == 2 and "'boxes.hpp' file not found" in done.stderr


def test_stale_generated_files_fail(folder):
    folder.write("lib.hpp", "#pragma once\ninline int twice(int n) { return 2 * n; }\n")
    folder.write("main.cpp", '#include "lib.hpp"\nint main() { return twice(0); }\n')
    folder.substitute("lib.hpp", options=["--in-source"])
    assert check(folder).returncode == 0
    folder.edit("int main", "int twice(double);\nint main")
    done = check(folder)
    assert done.returncode == 1 and "[stale-generated-files]" in done.stdout

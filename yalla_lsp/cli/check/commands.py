"""`yalla check` and `yalla config`."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from pathlib import Path

from yalla_lsp.cli.check import output
from yalla_lsp.cli.check.run import Results, run
from yalla_lsp.errors import YallaError
from yalla_lsp.project.settings import Settings, find_settings_file, format_settings, read_settings
from yalla_lsp.rewrite.apply import merge, reversal, write_changes
from yalla_lsp.rewrite.model import FileChange, Fix

_MAX_PASSES = 4


def check(options: Namespace) -> int:
    if options.format != "text" and (options.diff or options.interactive):
        raise YallaError(f"--format {options.format} cannot go with --diff or --interactive")
    if options.jobs is not None and options.jobs < 1:
        raise YallaError("--jobs must be at least 1")
    sys.stdout.reconfigure(errors="surrogateescape")  # type: ignore[union-attr]
    results = run(options)
    certain = _certain(results)
    if options.diff:
        sys.stdout.buffer.write(output.diff(_changes(certain, results)))
        return _finish(results, "")
    fixed: list[Fix] = []
    fixes = _ask(results) if options.interactive else certain if options.fix else []
    # One fix can make way for another. Checking again also gives what remains its new lines.
    for _ in range(_MAX_PASSES):
        if not fixes:
            break
        results = _apply(fixes, results, options)
        fixed += fixes
        fixes = _certain(results) if options.fix else []
    files = _count(len({fix.path for fix in fixed}), "file")
    done = f"Fixed {_count(len(fixed), 'finding')} in {files}. " if fixed else ""
    if not options.interactive:
        print(output.FORMATS[options.format](results), end="")
    return _finish(results, done)


def config(options: Namespace) -> None:
    options.path.stat()
    file = options.config or find_settings_file(options.path)
    settings = read_settings(file) if file else Settings()
    origin = f"from {ascii(str(file))[1:-1]}, and the defaults" if file else "the defaults"
    print(f"# Settings in force: {origin}.\n\n{format_settings(settings)}", end="")


def _apply(fixes: list[Fix], before: Results, options: Namespace) -> Results:
    """Write the fixes and check again. If they broke the code, they are taken back."""
    changes = _changes(fixes, before)
    write_changes(changes)
    after = run(options)
    if len(after.errors) > len(before.errors):
        write_changes(list(map(reversal, changes)))
        print(output.errors(after), end="", file=sys.stderr)
        raise YallaError("the fixes would cause these errors, so they were taken back")
    return after


def _certain(results: Results) -> list[Fix]:
    return [finding.fix for finding in results.findings if finding.fix and finding.fix.is_safe]


def _changes(fixes: list[Fix], results: Results) -> list[FileChange]:
    merged = sorted(merge(fixes).items())
    return [FileChange(Path(path), results.texts[path], edits) for path, edits in merged]


def _ask(results: Results) -> list[Fix]:
    chosen = []
    places = output.Places(results.texts)
    for finding in results.findings:
        print(output.described(finding, places), end="")
        if not (fix := finding.fix):
            continue
        print(os.fsdecode(output.diff(_changes([fix], results))), end="")
        answer = None
        while answer not in ("y", "yes", "n", "no", "", "q", "quit"):
            try:
                answer = input(f"{fix.title}? [y]es, [N]o, [q]uit: ").strip().lower()
            except EOFError:
                answer = "q"
        print()
        if answer.startswith("q"):
            break
        chosen += [fix] * answer.startswith("y")
    return chosen


def _finish(results: Results, done: str) -> int:
    sys.stdout.flush()
    print(output.errors(results), end="", file=sys.stderr)
    findings = results.findings
    summary = f"{done}{_count(len(findings), 'finding')} in {_count(results.files, 'file')}"
    if fixable := [finding.fix.is_safe for finding in findings if finding.fix]:
        ways = {"--fix": sum(fixable), "--interactive": len(fixable) - sum(fixable)}
        summary += ": " + ", ".join(f"{count} for {flag}" for flag, count in ways.items() if count)
    unchecked = " Code with errors was not checked." if results.errors else ""
    if results.skipped:
        unchecked += f" Skipped {_count(results.skipped, 'file')} with no mention of a box."
    print(f"{summary}.{unchecked}", file=sys.stderr)
    return 2 if results.errors else int(bool(findings))


def _count(number: int, noun: str) -> str:
    return f"{number or 'No'} {noun}{'s' * (number != 1)}"

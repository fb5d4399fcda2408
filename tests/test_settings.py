"""`.yalla.toml`, and `yalla config`."""

import dataclasses
import subprocess

import pytest

from tests.harness import REPOSITORY
from yalla_lsp.errors import YallaError
from yalla_lsp.project.settings import Settings, load_settings, read_settings

pytestmark = pytest.mark.quick


def config(folder):
    return subprocess.run(["yalla", "config"], cwd=folder, capture_output=True, text=True)


def test_printed_settings_read_back(tmp_path):
    written = (
        b'\xef\xbb\xbf# caf\xe9\r\n["yield complex"]\r\nthreshold = 20_000\r\nmodel = "plain"\r\n'
    )
    (tmp_path / ".yalla.toml").write_bytes(written)
    (inner := tmp_path / "inner").mkdir()
    settings = load_settings(inner)
    assert (settings.yield_complex.threshold, settings.yield_complex.model) == (20000, "plain")
    (inner / ".yalla.toml").write_text(config(inner).stdout)
    assert load_settings(inner) == settings


def test_a_file_of_bobopt(tmp_path):
    text = "# why\r\n[other]\r\nkey: 1\r\n[prefetch]\r\ncall_after_execution: 1\r\n\r\n"
    text += "[yield complex]\nmultiplier_for: 1\nyield_predefined: TRUE\n"
    (path := tmp_path / "attach.cfg").write_text(text)
    settings = read_settings(path)
    assert settings.prefetch.call_after_execution and settings.yield_complex.yield_predefined
    assert (settings.yield_complex.multiplier_for, settings.yield_complex.model) == (1, "plain")
    path.write_text(f"{text}threshold: many")
    with pytest.raises(YallaError, match=":10: threshold must be a whole number"):
        read_settings(path)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[prefech]", ":1: unknown table prefech; did you mean prefetch?"),
        (
            "# treshold = 1\n[yield_complex]\n\ntreshold = 1",
            ":4: unknown key treshold; did you mean",
        ),
        ("[yield_complex]\nthreshold = 0", ":2: threshold must be a whole number from 1"),
        ("[yield_complex]\nthreshold = true", ":2: threshold must be a whole number"),
        ("\nyield_complex.model = 'fancy'", ':2: model must be "detailed" or "plain", not "fancy"'),
        ("[prefetch]\ncall_after_execution = 1", ":2: call_after_execution must be true or false"),
        ("\nthreshold = 1", ":2: threshold belongs under [yield_complex]"),
        ("[prefetch]\nthreshold = 1", ":2: threshold belongs under [yield_complex]"),
        ("[prefetch]\ncall_after_execution: true", "line 2"),
    ],
)
def test_mistakes_are_named_with_their_line(tmp_path, text, complaint):
    (tmp_path / ".yalla.toml").write_text(text)
    with pytest.raises(YallaError) as raised:
        load_settings(tmp_path)
    assert complaint in str(raised.value)


def test_config_fails_on_a_mistake(tmp_path):
    (tmp_path / ".yalla.toml").write_text("[prefech]")
    done = config(tmp_path)
    assert (done.returncode, done.stdout) == (2, "")


def test_manual_gives_every_key_and_default():
    manual = (REPOSITORY / "docs/settings.md").read_text()
    for keys in dataclasses.asdict(Settings()).values():
        for key, default in keys.items():
            shown = f'"{default}"' if isinstance(default, str) else str(default).lower()
            assert f"| `{key}` | `{shown}` |" in manual

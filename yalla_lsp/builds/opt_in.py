"""Turn `all` on and off in `.yalla.toml`, leaving every other byte of it as it is."""

from __future__ import annotations

import re
import tomllib
from pathlib import Path

from yalla_lsp.errors import YallaError
from yalla_lsp.project.files import project_root, read_text, replace_file
from yalla_lsp.project.settings import FILE_NAME, find_settings_file, load_settings

_BOM = "\xef\xbb\xbf"
_TITLE = "# Settings for yalla. `yalla config` lists them all.\n"
_NOTE = "# by yalla setup"
_VALUE = re.compile(r"""(?m)^([^#\n]*?\ball["']?[ \t]*=[ \t]*)(?:true|false)""")
_TABLE = re.compile(rf"(?m)^(?:{_BOM})?[ \t]*\[[ \t]*substitute[ \t]*\][^\r\n]*")
_ADDED = re.compile(rf"\r?\n(?:\[substitute\] {_NOTE}\r?\nall = true\r?\n\Z|all = true {_NOTE})")


def settings_file(source: Path) -> Path:
    found, root = find_settings_file(source), project_root(str(source))
    return found if found and found.is_relative_to(root) else source / FILE_NAME


def switch_on(source: Path) -> bool:
    """Returns whether that was a change."""
    path = settings_file(source)
    if load_settings(source).substitute.all and path.exists():
        return False
    text = read_text(path) if path.exists() else _starting_text(path)
    end = "\r\n" if "\r\n" in text else "\n"
    if _VALUE.search(text):
        text = _VALUE.sub(r"\1true", text)
    elif table := _TABLE.search(text):
        text = f"{text[: table.end()]}{end}all = true {_NOTE}{text[table.end() :]}"
    else:
        text += f"{end}[substitute] {_NOTE}{end}all = true{end}"
    _write(path, text, is_on=True)
    return True


def switch_off(source: Path) -> bool:
    """Returns whether that was a change."""
    path = settings_file(source)
    if not (path.exists() and load_settings(source).substitute.all):
        return False
    text = _VALUE.sub(r"\1false", _ADDED.sub("", read_text(path)))
    if text == _starting_text(path):
        path.unlink()
    else:
        _write(path, text, is_on=False)
    return True


def _starting_text(path: Path) -> str:
    """A new file hides the one further up, so it starts as a copy of that."""
    hidden = find_settings_file(path.parent.parent)
    return _TITLE + (read_text(hidden).removeprefix(_BOM) if hidden else "")


def _write(path: Path, text: str, is_on: bool) -> None:
    try:
        table = tomllib.loads(text.removeprefix(_BOM)).get("substitute", {})
    except tomllib.TOMLDecodeError:
        table = {"all": None}
    if table.get("all", False) != is_on:
        raise YallaError(f"set substitute.all to {str(is_on).lower()} in {path}, and try again")
    replace_file(path, text.encode("latin-1"), mode=path.stat().st_mode if path.exists() else 0)

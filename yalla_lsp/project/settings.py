"""The settings in `.yalla.toml`. Each table is a class below, and each key one of its fields."""

from __future__ import annotations

import dataclasses
import difflib
import json
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from yalla_lsp.errors import YallaError

FILE_NAME = ".yalla.toml"
MAX_NUMBER = 1_000_000_000

_BOBOPT_KEY = re.compile(r"(?m)^(\w+)[ \t]*:(.*)")


def _number(default: int, least: int = 0) -> int:
    return field(default=default, metadata={"least": least})


def _choice(*choices: str) -> str:
    return field(default=choices[0], metadata={"choices": choices})


@dataclass(frozen=True)
class SubstituteSettings:
    all: bool = False
    max_cache_megabytes: int = _number(2000, least=1)


@dataclass(frozen=True)
class SearchSettings:
    search_loop_body: bool = True


@dataclass(frozen=True)
class PrefetchSettings:
    call_after_execution: bool = False


@dataclass(frozen=True)
class YieldSettings:
    model: str = _choice("detailed", "plain")
    threshold: int = _number(2000, least=1)
    call_trivial_complexity: int = _number(0)
    call_constexpr_complexity: int = _number(0)
    call_inline_complexity: int = _number(10)
    call_default_complexity: int = _number(40)
    multiplier_for: int = _number(5, least=1)
    multiplier_while: int = _number(15, least=1)
    multiplier_envelope: int = _number(100, least=1)
    multiplier_send: int = _number(2, least=1)
    light_work_divisor: int = _number(50, least=1)
    yield_predefined: bool = False


@dataclass(frozen=True)
class InlineSettings:
    rounds: int = _number(10, least=1)
    unit_growth: int = _number(40)  # percent
    unit_floor: int = _number(10_000)
    hints: bool = False


@dataclass(frozen=True)
class Settings:
    substitute: SubstituteSettings = SubstituteSettings()
    control_flow_search: SearchSettings = SearchSettings()
    prefetch: PrefetchSettings = PrefetchSettings()
    yield_complex: YieldSettings = YieldSettings()
    inline: InlineSettings = InlineSettings()


def find_settings_file(start: Path) -> Path | None:
    """The nearest one at or above `start`, which is a file or a folder."""
    start = Path(os.path.abspath(start))
    candidates = (folder / FILE_NAME for folder in (start, *start.parents))
    return next((path for path in candidates if path.is_file()), None)


def load_settings(start: Path) -> Settings:
    """The settings in force for a file or a folder."""
    path = find_settings_file(start)
    return read_settings(path) if path else Settings()


def read_settings(path: Path) -> Settings:
    """From TOML, or from a file of bobopt's, whose numbers are meant for the plain model."""
    # Keys and values are ASCII, so a comment in another encoding does no harm.
    text = path.read_text("utf-8-sig", "replace")
    if path.suffix == ".toml" or not _BOBOPT_KEY.search(text):
        return _Reader(path, text).read(Settings())
    plain = Settings(yield_complex=YieldSettings(model="plain"))
    return _Reader(path, "\n".join(_bobopt_as_toml(text))).read(plain)


def _bobopt_as_toml(text: str) -> Iterator[str]:
    """Line for line, so that errors name the right one."""
    tables = dataclasses.asdict(Settings())
    flags = {key for keys in tables.values() for key in keys if isinstance(keys[key], bool)}
    is_known = True
    for line in text.splitlines():
        if group := re.fullmatch(r"\[([\w ]+)\]\s*", line):
            name = group[1].replace(" ", "_")
            is_known, line = name in tables, f"[{name}]"
        elif found := _BOBOPT_KEY.match(line):
            key, value = found[1], found[2].strip().lower()
            value = {"0": "false", "1": "true"}.get(value, value) if key in flags else value
            is_word = value.isalpha() and value not in ("true", "false")
            line = f"{key} = {json.dumps(value) if is_word else value}"
        yield line if is_known else ""  # bobopt skips the groups that it does not know


def format_settings(settings: Settings) -> str:
    """As TOML that reads back to the same settings."""
    return "\n".join(
        f"[{table}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
        for table, keys in dataclasses.asdict(settings).items()
    )


@dataclass(frozen=True)
class _Reader:
    path: Path
    text: str

    def read(self, defaults: Settings) -> Settings:
        try:
            document = tomllib.loads(self.text)
        except (ValueError, RecursionError) as error:
            raise YallaError(f"{self.path}: {error}") from None
        tables = vars(defaults).copy()
        for written, keys in document.items():
            name = written.replace(" ", "_")  # the original tool's group is "yield complex"
            if name not in tables:
                self._fail([written], _unknown("table", written, tables))
            if not isinstance(keys, dict):
                self._fail([written], f"{written} must be a table, as in [{name}]")
            fields = {found.name: found for found in dataclasses.fields(tables[name])}
            for key, value in keys.items():
                if key not in fields:
                    self._fail([written, key], _unknown("key", key, fields))
                if wanted := _unmet_requirement(fields[key], value):
                    shown = json.dumps(value, default=str)
                    self._fail([written, key], f"{key} must be {wanted}, not {shown}")
            tables[name] = dataclasses.replace(tables[name], **keys)
        return Settings(**tables)

    def _fail(self, names: list[str], problem: str) -> NoReturn:
        """`tomllib` keeps no positions, so find the table's name and then the key's."""
        position = 0
        for name in names:
            pattern = rf"""(?m)^[^#\n]*?(?<![\w-]){re.escape(name)}["']?[ \t]*[]=.]"""
            line_start = self.text.rfind("\n", 0, position) + 1
            if found := re.compile(pattern).search(self.text, line_start):
                position = found.end()
        line = self.text.count("\n", 0, position) + 1
        raise YallaError(f"{self.path}:{line}: {problem}")


def _unknown(what: str, name: str, known: Iterable[str]) -> str:
    for table, keys in dataclasses.asdict(Settings()).items():
        if name in keys:
            return f"{name} belongs under [{table}]"
    if close := difflib.get_close_matches(name, list(known), 1):
        return f"unknown {what} {name}; did you mean {close[0]}?"
    return f"unknown {what} {name}; the {what}s here are {', '.join(known)}"


def _unmet_requirement(key: dataclasses.Field[Any], value: object) -> str | None:
    if choices := key.metadata.get("choices"):
        return None if value in choices else " or ".join(map(json.dumps, choices))
    if (least := key.metadata.get("least")) is not None:
        is_valid = type(value) is int and least <= value <= MAX_NUMBER
        return None if is_valid else f"a whole number from {least} to {MAX_NUMBER:,}"
    return None if isinstance(value, bool) else "true or false"

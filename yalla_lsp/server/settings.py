"""What the editor may set, at start-up and later."""

from __future__ import annotations

from dataclasses import dataclass

from yalla_lsp.errors import YallaError

_FIELDS = {
    "buildDirectory": ("build_directory", str, "a path"),
    "includeDiagnostics": ("include_diagnostics", bool, "true or false"),
    "showAllCosts": ("show_all_costs", bool, "true or false"),
    "includeLenses": ("include_lenses", bool, "true or false"),
    "includeHints": ("include_hints", bool, "true or false"),
}


@dataclass(frozen=True)
class Settings:
    """A project can write these, so none of them may allow a program to run."""

    build_directory: str = ""  # from the file's workspace folder
    # One way of showing a note is enough, and every editor has diagnostics.
    include_diagnostics: bool = True
    include_lenses: bool = False
    include_hints: bool = False
    show_all_costs: bool = False


def parse(sent: object) -> Settings | None:
    """None if there is no `yalla` section: an editor may send other servers' settings too."""
    if not isinstance(sent, dict) or not isinstance(section := sent.get("yalla"), dict):
        return None
    values = {}
    for key, (field, kind, description) in _FIELDS.items():
        if section.get(key) is None:
            continue
        if not isinstance(section[key], kind):
            raise YallaError(f"the setting yalla.{key} must be {description}")
        values[field] = section[key]
    return Settings(**values)

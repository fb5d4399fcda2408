"""What the declarations read so far tell about each name."""

from __future__ import annotations

import re

from yalla_lsp.syntax.declarations import BUILT_IN_TEMPLATES, Declaration
from yalla_lsp.syntax.kinds import Kind
from yalla_lsp.syntax.lexer import split_arguments, words

ANY_CONVERSION = "operator T"
"""In use once a class converts to any type, which can then select any overload."""

STANDARD_SCOPE = r"namespace (?:std|__)"

_LOCATORS = ("__builtin_LINE", "__builtin_COLUMN", "__builtin_source_location")
_TYPE_KEYWORDS = {"int", "bool", "char", "void", "long", "unsigned", "size_t"}
_NAMED_TYPE = r"\s*(?P<const>const\s+)?(?:::)?(?:\w+::)*(?P<type>\w+)\s*(?P<arguments><.*>)?"
_PARAMETER = rf"(?s){_NAMED_TYPE}(?P<suffix>(?:\s|const\b|&|\*)*)(?:\b\w+)?\s*"


class Vocabulary:
    """Names are not told apart by scope, so each set errs on the side that its users need."""

    def __init__(self, stored: dict[str, set[str]] | None = None) -> None:
        self.sets = sets = stored or {}
        self.templates = sets.setdefault("templates", set(BUILT_IN_TEMPLATES))
        self.function_templates = sets.setdefault("function templates", set())
        self.virtuals = sets.setdefault("virtuals", set())
        self.always_inline = sets.setdefault("always inline", set())
        self.startup = sets.setdefault("startup", set())
        self.locators = sets.setdefault("locators", set(_LOCATORS))
        """Names whose use may record where it is."""
        self.classes = sets.setdefault("classes", set())
        self._enums = sets.setdefault("enums", set())
        self._not_types = sets.setdefault("not types", set())
        self.alias_templates = sets.setdefault("alias templates", set())
        self._defined = sets.setdefault("defined classes", set())
        self._convertible = sets.setdefault("convertible", set())
        self._overloaded: set[str] = set()

    def note(self, text: str, found: Declaration) -> None:
        name = found.names[0] if found.names else ""
        owner = found.parent.names[:1] if found.parent else found.qualifiers[-1:]
        if found.kind == Kind.CLASS and "declarator" not in found.keywords:
            self.classes.add(name)
            self._defined.update([name] if found.body else [])
        elif found.kind == Kind.ENUM and "declarator" not in found.keywords:
            self._enums.add(name)
            self._not_types.update(found.names[1:])
        elif (name,) == owner:
            self._convertible.update([name] if _converts(text, found) else [])
        elif found.kind == Kind.ALIAS and not found.keywords:
            self._convertible.update(owner if found.parent else ())  # it may inherit constructors
        elif found.kind != Kind.FUNCTION:
            self._not_types.update(found.names)
            # One like `pmr::vector` only leads to a class of its own name.
            if found.kind == Kind.ALIAS and found.is_template:
                targets = re.findall(r"=\s*(?:::|\w+::)*(\w+)\s*<", text[found.start : found.end])
                self.alias_templates.update([] if name in targets else [name])
        elif found.is_template and not found.parent:
            self.function_templates.add(name)
        if "virtual" in found.keywords:
            self.virtuals.add(name)

    def needs(self, text: str, found: Declaration, scope: str) -> tuple[list[str], str]:
        """Classes without which nothing can select a declaration that is not a member, and a
        word whose use lifts that."""
        if found.qualifiers:
            return [name for name in found.qualifiers[-1:] if name in self._defined], ""
        own = set(words(text[found.start : found.specifiers]))
        if found.kind == Kind.CLASS and found.is_specialization:
            return [name for name in self._specialized_for(text, found) if name not in own], ""
        if found.kind != Kind.FUNCTION:
            return [], ""
        name = found.names[0]
        # Even an overload that can never be chosen hides those of outer namespaces.
        if (key := f"{scope}::{name}") not in self._overloaded:
            self._overloaded.add(key)
            return [], ""
        deduced, converted = [], []
        for parameter in split_arguments(text[slice(*found.parameters)][1:-1]):
            if parts := re.fullmatch(_PARAMETER, parameter):
                if self._is_deduced(parts, own):
                    deduced.append(parts["type"])
                elif self._takes_only_itself(parts, own, name.startswith("operator")):
                    converted.append(parts["type"])
        return (deduced, f"{name}<") if deduced else (converted, ANY_CONVERSION)

    def _is_deduced(self, parameter: re.Match[str], own: set[str]) -> bool:
        """As `vector<T>` is, to which nothing converts unless `T` is given."""
        arguments = parameter["arguments"] or ""
        if parameter["type"] in own or not self._is_class_template(parameter["type"]):
            return False
        if re.search(r">\s*::", arguments):
            return False
        leading = map(_leading_name, split_arguments(arguments[1:-1]))
        return not (own - _TYPE_KEYWORDS).isdisjoint(leading)

    def _takes_only_itself(
        self, parameter: re.Match[str], own: set[str], is_operator: bool
    ) -> bool:
        name = parameter["type"]
        if name in own or name in self._not_types or re.search(r">\s*::", parameter[0]):
            return False
        if name in self._enums:
            return is_operator and name not in self.classes
        binds_directly = parameter["suffix"].strip() == "&" and not parameter["const"]
        cannot_convert = is_operator and name in self._defined and name not in self._convertible
        return name in self.classes and (
            binds_directly or (cannot_convert and "*" not in parameter["suffix"])
        )

    def _specialized_for(self, text: str, found: Declaration) -> list[str]:
        head = text[found.specifiers : found.body or found.end]
        arguments = re.split(r"(?<!:):(?!:)", head)[0].partition("<")[2]
        templates = re.findall(r"(\w+)\s*<", arguments)
        if re.search(r">\s*::|\(", arguments) or not all(map(self._is_class_template, templates)):
            return []
        plain = re.findall(r"\b\w+\b(?!\s*(?:::|<))", arguments)
        return [*templates, *(n for n in plain if n in self.classes and n not in self._not_types)]

    def _is_class_template(self, name: str) -> bool:
        return name in self.classes and name not in self.alias_templates


def _converts(text: str, constructor: Declaration) -> bool:
    parameters = text[slice(*constructor.parameters)][1:-1]
    referred = re.fullmatch(r"\s*(?:const\s+)?(\w+)\s*&&?\s*\w*\s*", parameters)
    copies = referred and referred[1] == constructor.names[0]
    is_explicit = "explicit" in constructor.keywords and "(" not in constructor.keywords
    return bool(parameters.strip()) and not (copies or is_explicit or constructor.qualifiers)


def _leading_name(argument: str) -> str:
    """The `T` of `T`, `T...` or `T(Arguments...)`: the forms from which `T` is deduced."""
    found = re.fullmatch(r"\s*(\w+)\s*(?:\.\.\.|\([\w\s.,]*\))?\s*", argument)
    return found[1] if found and found[1] != "decltype" else ""

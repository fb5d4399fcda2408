"""Choose the declarations that the lightweight header holds.

The rule is all or nothing, by name: if a name is in use, every declaration of it stays,
in any scope. So an edit either binds exactly as it would against the real header, or
meets an undeclared name and fails to compile. The one exception is an overload or
specialization that only a class outside the header could select.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from yalla_lsp.syntax.declarations import Declaration, Kind, walk
from yalla_lsp.syntax.lexer import split_arguments, words

# The language looks these up without their being written.
_IMPLICIT_NAMES = """
    std begin end get tuple_size tuple_element type initializer_list type_info align_val_t size_t
    strong_ordering weak_ordering partial_ordering less equal greater equivalent unordered
    coroutine_traits coroutine_handle promise_type from_address address get_return_object
    get_return_object_on_allocation_failure initial_suspend final_suspend unhandled_exception
    return_void return_value yield_value await_transform await_ready await_suspend await_resume
    nothrow __impl
""".split()
_TYPE_KEYWORDS = {"int", "bool", "char", "void", "long", "unsigned", "size_t"}
_LITERAL_SUFFIX = re.compile(r"""["'\d](?<!operator"")(?<![A-Za-z_]\d)([A-Za-z_]\w*)""")
_BUILT_IN_SUFFIXES = {"i", "if", "il"}  # without their operators, GCC gives them its own meaning
_NAMED_TYPE = r"\s*(?P<const>const\s+)?(?:::)?(?:\w+::)*(?P<type>\w+)\s*(?P<arguments><.*>)?"
_PARAMETER = re.compile(rf"{_NAMED_TYPE}(?P<suffix>(?:\s|const\b|&|\*)*)(?:\b\w+)?\s*", re.DOTALL)


class Pruner:
    def __init__(
        self, text: str, declarations: list[Declaration], has_body: Callable[[Declaration], bool]
    ) -> None:
        self._text = text
        self._declarations = declarations
        self._has_body = has_body
        self._kinds: dict[str, set[Kind]] = {}
        self._convertible: set[str] = set()
        self._alias_templates: set[str] = set()
        self._literal_suffixes = set(_LITERAL_SUFFIX.findall(text)) | _BUILT_IN_SUFFIXES
        first_overloads: dict[tuple[tuple[str, ...], ...], Declaration] = {}
        for found in walk(declarations):
            self._note(found)
            if found.kind is Kind.FUNCTION and not found.is_member and not found.qualifiers:
                path = tuple(scope.names for scope in (found, *found.scopes()) if scope.names)
                first_overloads.setdefault(path, found)
        # Even an overload that can never be chosen hides those of outer namespaces.
        self._first_overloads = set(first_overloads.values())

    @property
    def declared_names(self) -> set[str]:
        return set(self._kinds)

    def select(self, used_names: Iterable[str]) -> set[Declaration]:
        self._live: set[str] = set()
        self._waiting: dict[str, list[Declaration]] = {}
        self._pending = list(self._declarations)
        self._use([*used_names, *_IMPLICIT_NAMES])
        selected: set[Declaration] = set()
        while self._pending:
            declaration = self._pending.pop()
            if declaration in selected:
                continue
            if awaited := self._awaited_names(declaration):
                for name in awaited:
                    self._waiting.setdefault(name, []).append(declaration)
            else:
                selected.add(declaration)
                self._pending += declaration.members
                self._use(words(self._own_text(declaration)))
        return selected

    def _note(self, declaration: Declaration) -> None:
        if declaration.kind is Kind.ALIAS and declaration.is_template:
            name = declaration.names[0]
            # One like `pmr::vector` only leads to a class of its own name.
            if not re.search(
                rf"=\s*(?:::|\w+::)*{re.escape(name)}\s*<", self._own_text(declaration)
            ):
                self._alias_templates.add(name)
        parent = declaration.parent
        class_names = (
            parent.names if parent and declaration.is_member else declaration.qualifiers[-1:]
        )
        if declaration.names and declaration.names[:1] == class_names[:1]:
            if self._converts(declaration):
                self._convertible.add(declaration.names[0])
        elif declaration.kind is Kind.ALIAS and not declaration.keywords:
            if declaration.is_member:  # it may inherit constructors
                self._convertible.update(class_names)
            self._kinds.setdefault(declaration.names[0], set())
        elif "declarator" in declaration.keywords:
            for name in declaration.names:
                self._kinds.setdefault(name, set()).add(Kind.ALIAS)
        elif declaration.kind is Kind.ENUM:
            for name in declaration.names:
                self._kinds.setdefault(name, set()).add(
                    Kind.ENUM if name == declaration.names[0] else Kind.VARIABLE
                )
        elif not self._is_deduction_guide(declaration):
            for name in declaration.names:
                self._kinds.setdefault(name, set()).add(declaration.kind)

    def _is_deduction_guide(self, declaration: Declaration) -> bool:
        return declaration.kind is Kind.FUNCTION and declaration.keywords <= {"explicit"}

    def _converts(self, constructor: Declaration) -> bool:
        parameters = self._text[slice(*constructor.parameters)][1:-1]
        copies = re.fullmatch(rf"\s*(?:const\s+)?{constructor.names[0]}\s*&&?\s*\w*\s*", parameters)
        is_explicit = "explicit" in constructor.keywords and "(" not in constructor.keywords
        return bool(parameters.strip()) and not (copies or is_explicit or constructor.qualifiers)

    def _use(self, names: Iterable[str]) -> None:
        for name in set(names) - self._live:
            self._live.add(name)
            self._pending += self._waiting.pop(name, ())

    def _own_text(self, declaration: Declaration) -> str:
        text, start, end = self._text, declaration.start, declaration.end
        if declaration.kind is Kind.NAMESPACE:
            return ""
        if declaration.kind is Kind.CLASS and declaration.body:
            return text[start : declaration.body] + text[declaration.body_end - 1 : end]
        if (
            declaration.kind is Kind.FUNCTION
            and declaration.body
            and not self._has_body(declaration)
        ):
            return text[start : declaration.signature_end]
        return text[start:end]

    def _awaited_names(self, declaration: Declaration) -> Iterable[str]:
        """Names of which one must come into use before the declaration is looked at again."""
        if declaration.kind is Kind.OTHER:
            return self._awaited_by_unnamed(declaration)
        if not self._is_found_without_name(declaration) and self._live.isdisjoint(
            declaration.names
        ):
            return declaration.names
        return [name for name in self._needed_types(declaration) if name not in self._live][:1]

    def _awaited_by_unnamed(self, declaration: Declaration) -> list[str]:
        mentioned = words(self._text[declaration.start : declaration.end])
        if declaration.is_member or not mentioned:
            return []
        if mentioned[0] in ("static_assert", "_Static_assert") or (
            mentioned[0] == "template" and not declaration.is_template
        ):
            return ["<never>"]  # checked, or instantiated, with the wrappers
        if mentioned[:2] == ["extern", "template"]:
            declared = (n for n in mentioned if self._kinds.get(n, set()) - {Kind.NAMESPACE})
            return [name for name in declared if name not in self._live][:1]
        return []

    def _is_found_without_name(self, declaration: Declaration) -> bool:
        if (
            declaration.kind is Kind.NAMESPACE
            or not all(declaration.names)
            or not declaration.names
        ):
            return True
        name = declaration.names[0]
        if name.startswith('operator""'):
            return name.removeprefix('operator""').strip() in self._literal_suffixes
        if name.startswith("~") or re.match(r"operator\b", name):
            return True
        if not declaration.is_member:
            return False
        if declaration.kind is Kind.VARIABLE:
            return "static" not in declaration.keywords
        if declaration.kind is Kind.FUNCTION:
            may_be_field = re.match(r"\(\s*[*&]", self._text[slice(*declaration.parameters)])
            has_no_type = declaration.keywords <= {"const", "mutable"}
            return "virtual" in declaration.keywords or has_no_type or bool(may_be_field)
        if declaration.kind is Kind.ALIAS:
            return words(self._text[declaration.start : declaration.end])[-2:] == [name, name]
        return "declarator" in declaration.keywords

    def _needed_types(self, declaration: Declaration) -> list[str]:
        """Classes without which nothing can select this declaration."""
        if declaration.is_member or declaration.kind is Kind.NAMESPACE:
            return []
        own_parameters = set(words(self._text[declaration.start : declaration.specifiers]))
        needed = [
            name for name in declaration.qualifiers if Kind.CLASS in self._kinds.get(name, ())
        ]
        needed = [name for name in needed if Kind.NAMESPACE not in self._kinds[name]]
        if declaration.kind is Kind.CLASS and declaration.is_specialization:
            needed += (n for n in self._specialized_for(declaration) if n not in own_parameters)
        elif declaration.kind is Kind.FUNCTION and self._is_later_overload(declaration):
            for parameter in split_arguments(self._text[slice(*declaration.parameters)][1:-1]):
                if name := self._exact_type(declaration, parameter, own_parameters):
                    needed.append(name)
        return needed

    def _is_later_overload(self, function: Declaration) -> bool:
        return not function.qualifiers and function not in self._first_overloads

    def _specialized_for(self, declaration: Declaration) -> list[str]:
        head = self._text[declaration.specifiers : declaration.body or declaration.end]
        arguments = re.split(r"(?<!:):(?!:)", head)[0].partition("<")[2]
        templates = re.findall(r"(\w+)\s*<", arguments)
        if re.search(r">\s*::|\(", arguments) or not all(map(self._is_class_template, templates)):
            return []
        plain = re.findall(r"\b\w+\b(?!\s*(?:::|<))", arguments)
        return [*templates, *filter(self._is_class, plain)]

    def _exact_type(self, function: Declaration, parameter: str, own: set[str]) -> str | None:
        """The parameter's type, if no argument of another type converts to it."""
        parts = _PARAMETER.fullmatch(parameter)
        if not parts or (name := parts["type"]) in own:
            return None
        is_operator = function.names[0].startswith("operator")
        if self._kinds.get(name) == {Kind.ENUM}:
            return name if is_operator else None
        is_class = self._is_class_template(name) if parts["arguments"] else self._is_class(name)
        if not is_class or re.search(r">\s*::", parts["arguments"] or ""):
            return None
        arguments = split_arguments((parts["arguments"] or "<>")[1:-1])
        is_deduced = any(_leading_name(argument) in own - _TYPE_KEYWORDS for argument in arguments)
        binds_directly = parts["suffix"].strip() == "&" and not parts["const"]
        cannot_convert = (
            is_operator and name not in self._convertible and "*" not in parts["suffix"]
        )
        return name if is_deduced or binds_directly or cannot_convert else None

    def _is_class_template(self, name: str) -> bool:
        return Kind.CLASS in self._kinds.get(name, ()) and name not in self._alias_templates

    def _is_class(self, name: str) -> bool:
        return self._kinds.get(name) == {Kind.CLASS}


def _leading_name(argument: str) -> str:
    """The `T` of `T`, `T...` or `T(Arguments...)`: the forms from which `T` is deduced."""
    found = re.fullmatch(r"\s*(\w+)\s*(?:\.\.\.|\([\w\s.,]*\))?\s*", argument)
    return found[1] if found and found[1] != "decltype" else ""

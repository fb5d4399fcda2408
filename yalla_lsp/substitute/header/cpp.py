"""The model of the C++ that substitution generates, and its one printer.

The launcher prints on every compile, so the items are plain classes, which are quick to define.
"""

from __future__ import annotations

import re

from yalla_lsp.objects.names import STUB
from yalla_lsp.syntax.markers import MARKER, marker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


class Comment:
    def __init__(self, text: str) -> None:
        self.text = text


class Pragma:
    def __init__(self, text: str) -> None:
        self.text = text


class Marker:
    """Says where the next line is from. `flags` can enter or leave an included file."""

    def __init__(self, line: int, file: str, flags: str = "") -> None:
        self.line, self.file, self.flags = line, file, flags


class Excerpt:
    """Preprocessed code. The compiler does not warn of a system header's."""

    __slots__ = ("file", "is_system", "line", "text")

    def __init__(self, text: str, file: str, line: int, is_system: bool) -> None:
        self.text, self.file, self.line, self.is_system = text, file, line, is_system


class WrittenLines:
    """Lines as the user wrote them, inside as many conditionals as they close or leave open."""

    def __init__(self, file: str, line: int, opened: int, text: str, unclosed: int) -> None:
        self.file, self.line, self.text = file, line, text
        self.opened, self.unclosed = opened, unclosed


class Macros:
    """Directives. Without markers of their own, they are a system header's."""

    def __init__(self, directives: str) -> None:
        self.directives = directives


class WithoutMacros:
    """Preprocessed code, kept from macros that would expand some of its words a second time."""

    def __init__(self, names: Iterable[str], items: list[Item]) -> None:
        self.names, self.items = sorted(names), items


class AdvanceCounter:
    def __init__(self, count: int) -> None:
        self.count = count


class StubDeclaration:
    """Of what a stand-in body calls."""


class Stub:
    """An internal function with a stand-in for its body, of which callers can learn nothing."""

    def __init__(self, head: Excerpt, is_optimized: bool) -> None:
        self.head, self.is_optimized = head, is_optimized


class ForceEmission:
    """Make the compiler emit a function that it would otherwise only inline."""

    PREFIX = "yalla_wrapper_"

    def __init__(self, symbol: str, number: int) -> None:
        self.symbol, self.number = symbol, number


class Include:
    def __init__(self, operand: str) -> None:
        self.operand = operand


class Define:
    """`definition` is all that follows the name. With None, the macro is undefined."""

    def __init__(self, name: str, definition: str | None) -> None:
        self.name, self.definition = name, definition


class Conditional:
    def __init__(self, any_of: list[str], then: list[Item], otherwise: list[Item]) -> None:
        self.any_of, self.then, self.otherwise = any_of, then, otherwise


class ExpansionCheck:
    """Fails the compile unless `use` of a macro expands to the string literal `expected`."""

    QUOTING = "#define YALLA_QUOTE(...) #__VA_ARGS__\n"
    QUOTING += "#define YALLA_TEXT(...) YALLA_QUOTE(__VA_ARGS__)\n"

    def __init__(self, use: str, expected: str, message: str) -> None:
        self.use, self.expected, self.message = use, expected, message


class SystemHeader:
    """Silences warnings for the rest of this reading of the file.

    Clang's pragma would also silence, and hide from `-MMD`, what other readings include. There it
    is a line marker, whose line `numbered` fills in.
    """

    UNNUMBERED = "# 1 __FILE__ 3\n"

    def __init__(self, is_clang: bool) -> None:
        self.is_clang = is_clang

    @classmethod
    def numbered(cls, text: str, first_line: int) -> str:
        following = first_line + text.count("\n", 0, text.find(cls.UNNUMBERED)) + 1
        return text.replace(cls.UNNUMBERED, cls.UNNUMBERED.replace("1", str(following)), 1)


class LinkConflict:
    """Two files that both have it cannot be linked together. The linker's message is its name."""

    def __init__(self, name: str) -> None:
        self.name = name


class Use:
    """A call that never runs, and makes the compiler instantiate `callee`.

    That is a qualified name; or a member's, with a `receiver`; or a class that it `constructs`.
    """

    PREFIX = "yalla_use_"
    DECLARATION = "namespace yalla { template <class T> T value(); }"

    def __init__(
        self, callee: str, parameters: list[str], receiver: str = "", constructs: bool = False
    ) -> None:
        self.callee, self.parameters = callee, parameters
        self.receiver, self.constructs = receiver, constructs
        self.number = 0


Item = (
    Comment
    | Pragma
    | Marker
    | Excerpt
    | WrittenLines
    | Macros
    | WithoutMacros
    | AdvanceCounter
    | StubDeclaration
    | Stub
    | ForceEmission
    | Include
    | Define
    | Conditional
    | ExpansionCheck
    | SystemHeader
    | LinkConflict
    | Use
)

_GENERATED = marker(1, "<yalla>", " 3")


def render(items: Iterable[Item], with_places: bool = True) -> str:
    """Without places there are no line markers, for a file that people read and keep."""
    return "".join([_printed(item, with_places) for item in items])


def _printed(item: Item, with_places: bool) -> str:
    generated = _GENERATED if with_places else ""
    match item:
        case Excerpt() if not with_places:
            text = MARKER.sub("", item.text)
            return (text if 'R"' in text else re.sub(r"\n\s*\n", "\n", text)).rstrip() + "\n"
        case Excerpt():
            flags = " 3" if item.is_system else ""
            text = item.text
            if "\n# " in text:  # those that enter and leave files no longer pair up
                text = MARKER.sub(
                    lambda m: f'# {m[1]} "{m[2]}"{" 3" if "3" in m[3] else flags}', text
                )
            return f'# {item.line} "{item.file}"{flags}\n{text}\n'
        case Macros():
            return item.directives if item.directives[:2] == "# " else generated + item.directives
        case WrittenLines():
            opening, closing = "#if 1\n" * item.opened, "#endif\n" * item.unclosed
            return f"{opening}{marker(item.line, item.file)}{item.text}\n\n{closing}"
        case WithoutMacros():
            before = (f'#pragma push_macro("{name}")\n#undef {name}\n' for name in item.names)
            after = (f'#pragma pop_macro("{name}")\n' for name in item.names)
            return "".join([generated, *before, render(item.items, with_places), generated, *after])
        case Marker():
            return marker(item.line, item.file, item.flags)
        case Pragma():
            return f"#pragma {item.text}\n"
        case Comment():
            # A backslash at the end would join the next line to the comment.
            lines = re.split(r"[\r\n]", item.text)
            return "".join(f"// {line}".rstrip(" \\") + "\n" for line in lines)
        case AdvanceCounter():
            macros = "#define YALLA_DROP(...)\n#define YALLA_EXPAND(...) YALLA_DROP(__VA_ARGS__)\n"
            uses = "YALLA_EXPAND(__COUNTER__)\n" * item.count
            return _GENERATED + macros + uses if item.count else ""
        case Stub():
            opaque = "__attribute__((noipa)) " if item.is_optimized else ""
            head = _printed(item.head, with_places).replace("\n", f"\n{opaque}", 1)
            return f"{head}{{ ::{STUB}(); }}\n"
        case StubDeclaration():
            return f'{_GENERATED}extern "C" __attribute__((noreturn)) void {STUB}();\n'
        case ForceEmission():
            attributes = f'__attribute__((used, alias("{item.symbol}")))'
            return f"static void {item.PREFIX}{item.number}() {attributes};\n"
        case Include():
            return f"#include {item.operand}\n"
        case Define():
            if item.definition is None:
                return f"#undef {item.name}\n"
            return f"#define {item.name}{item.definition}".rstrip() + "\n"
        case Conditional():
            otherwise = "#else\n" + render(item.otherwise, with_places) if item.otherwise else ""
            condition = _wrapped("#if " + " || ".join(item.any_of))
            return f"{condition}\n{render(item.then, with_places)}{otherwise}#endif\n"
        case ExpansionCheck():
            is_same = f"__builtin_strcmp(YALLA_TEXT({item.use}), {item.expected}) == 0"
            return f'static_assert({is_same},\n              "{item.message}");\n'
        case SystemHeader():
            if not item.is_clang:
                return "#pragma GCC system_header\n"
            pragma = "#pragma clang diagnostic"
            quiet = f'{pragma} push\n{pragma} ignored "-Wgnu-line-marker"\n'
            return f"{quiet}{item.UNNUMBERED}{pragma} pop\n"
        case LinkConflict():
            return f'extern "C" const char {item.name};\nconst char {item.name} = 0;\n'
        case Use():
            arguments = ", ".join(f"yalla::value<{type_}>()" for type_ in item.parameters)
            receiver = f"yalla::value<{item.receiver}>()." if item.receiver else ""
            storage = "::new (yalla::value<void*>()) " if item.constructs else "(void) "
            call = f"{storage}{receiver}{item.callee}({arguments})"
            return f"\nstatic inline void {item.PREFIX}{item.number}() {{ {call}; }}\n"


def _wrapped(directive: str) -> str:
    return " \\\n    ".join(re.findall(r"(\S.{0,92}|\S+)(?: |$)", directive))

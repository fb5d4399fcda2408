"""Cut preprocessed text into blocks, and describe each declaration in them."""

from __future__ import annotations

import bisect
import re

from yalla_lsp.substitute.reading.model import LINE_PREFIX, LINE_VALUE, Trait
from yalla_lsp.substitute.reading.vocabulary import ANY_CONVERSION, Vocabulary
from yalla_lsp.syntax.declarations import Declaration, scan_flat
from yalla_lsp.syntax.kinds import Kind
from yalla_lsp.syntax.lexer import QUOTED, UnbalancedError
from yalla_lsp.syntax.markers import MARKER, Places, marker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from yalla_lsp.syntax.written import Written

    Fields = tuple[Any, ...]

UNNAMED = "namespace"  # the opening of a namespace with no name

_ANY_OPERATOR = "operator"  # among the locators, once one that is no member is
_MACRO = r"(?m)^#(?:define|undef) .*"
_ENTERS_A_FILE = r'\n# \d+ "[^\n]*" 1'
_WORD = re.compile(r"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*(?: ?<)?", re.ASCII)
_KEYWORDS = frozenset(
    "auto bool break case char class const constexpr continue decltype default delete do double "
    "else enum explicit extern false float for friend if inline int long namespace new noexcept "
    "nullptr operator private protected public return short signed sizeof static static_cast "
    "struct switch template this true typedef typename union unsigned using virtual void "
    "volatile while".split()
)
_ALWAYS_INLINE = frozenset(
    "always_inline __always_inline__ gnu_inline __gnu_inline__ __enable_if__ target_clones".split()
)
_STARTUP_ATTRIBUTE = (
    r"(?:__attribute(?:__)?\s*\(\(|\[\[)[^;{]*?\b_*"
    r"(?:constructor|destructor|section|init_priority|alias|ifunc)_*\b"
)
_STARTUP_WORDS = frozenset(
    form
    for word in "constructor destructor section init_priority alias ifunc".split()
    for form in (word, f"__{word}__")
)
# Not empty, and not begun as only a parameter can be.
_MAY_BE_ARGUMENTS = (
    r"(?s)\((?!\s*(?:\)|const\b|struct\b|void\b|[\w:]+(?<!\bnew)(?<!\bnot)(?<!\bsizeof)"
    r"(?<!\bcompl)\s+(?!(?:and|or|xor|bitand|bitor|not_eq)\b)[A-Za-z_]"
    r"|(?:int|char|bool|long|unsigned|float|double)\b\s*[*&,)])).*\)\s*;"
)
_AUTO_PARAMETER = r"[(,][\w\s:<>\[\]]*\bauto\b(?!\s*\)\s*\w+\s*\()"
_TEMPLATE_LAMBDA = r"\]\s*<\s*(?:class|typename|[\w:]+(?:\s+|\s*\.\.\.\s*)\w)"
_ASSEMBLY = frozenset({"asm", "__asm", "__asm__"})


class Outliner:
    """Reads the stretches of a unit in order, as each depends on the names of those before."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self.scopes: tuple[str, ...] = ()

    def library_blocks(self, output: str, is_system: bool) -> list[Fields]:
        """The blocks of `-E -dD` output that starts with a marker."""
        self._scan(output)
        return [self._block(group, None, is_system, 0, 0, "") for group in self._groups(None)]

    def editable_blocks(self, output: str, written: Written, first: int, last: int) -> list[Fields]:
        """The same for those lines of a written file. The blocks hold the directives.

        An include that was read must lie within one declaration, whose block is not writable.
        """
        macros = self._scan(output)
        places = self._places
        file = places.file(output.index("\n") + 1)
        if any(places.file(found.start) != file for found in self._declarations):
            raise UnbalancedError("a declaration starts in an included file")
        groups = self._groups(written)
        offsets = [group[0].start for group in groups]
        starts = [places.line(offset) for offset in offsets]
        directives: dict[int, str] = {}  # by the line that their block starts on
        leading = written.significant(first, starts[0] - 1 if starts else last)[:1]
        for offset, directive in macros:
            start = (leading or [first])[0] if not offsets or offset < offsets[0] else 0
            start = start or starts[bisect.bisect(offsets, offset) - 1]
            line = places.line(offset)
            text = (
                _as_written(written, line, directive) if places.file(offset) == file else directive
            )
            directives[start] = f"{directives.get(start, '')}{marker(line, file)}{text}\n"
        if leading:
            groups, starts = [[], *groups], [*leading, *starts]
        blocks = []
        for group, start, following in zip(groups, starts, [*starts[1:], last + 1], strict=False):
            end = max(written.significant(start, following - 1), default=start)
            blocks.append(self._block(group, file, False, start, end, directives.get(start, "")))
        return blocks

    def _scan(self, output: str) -> list[tuple[int, str]]:
        """Returns the macro directives, which it blanks, with their offsets."""
        macros: list[tuple[int, str]] = []
        removed = 0

        def take(found: re.Match[str]) -> str:
            nonlocal removed
            if found[0][0] != "#":
                return found[0]
            macros.append((found.start() - removed, found[0]))
            removed += len(found[0])
            return ""

        self._text = re.sub(_macro_pattern(output), take, output)
        self._declarations = scan_flat(self._text, self._vocabulary.templates)
        self._places = Places(self._text)
        return macros

    def _groups(self, written: Written | None) -> list[list[Declaration]]:
        """Declarations stay together if they share a line, or a macro's arguments."""
        groups: list[list[Declaration]] = []
        first = last = 0
        for found in self._declarations:
            line = self._places.line(found.start)
            is_apart = line > last and (
                not written
                or (
                    not written.is_continued(line - 1)
                    and written.closes_its_parentheses(first, line - 1)
                )
            )
            if not groups or is_apart or (not written and line < first):
                groups.append([])
                first = line
            groups[-1].append(found)
            last = self._places.line(found.end - 1)
        return groups

    def _block(
        self,
        group: list[Declaration],
        editable_file: str | None,
        is_system: bool,
        line: int,
        last: int,
        macros: str,
    ) -> Fields:
        before, code, entities = self.scopes, "", []
        file = editable_file or self._places.file(group[0].start)
        if group:
            self._origin = self._text.rfind("\n", 0, group[0].start) + 1
            self._line = line = line or self._places.line(group[0].start)
            self._is_editable = editable_file is not None
            code = self._text[self._origin : group[-1].end]
            entities = self._entities(group, last, "")
            last = last or line + entities[-1][11]
        is_writable = editable_file is not None and not re.search(_ENTERS_A_FILE, code)
        scopes = (before, self.scopes)
        return file, line, last + 1 - line, is_system, is_writable, code, macros, scopes, entities

    def _entities(self, siblings: list[Declaration], last: int, owner: str) -> list[Fields]:
        """In a written file each reaches to the next, as a macro's last lines leave no tokens."""
        found = []
        for declaration, following in zip(siblings, [*siblings[1:], None], strict=True):
            first = self._places.line(declaration.start)
            reach = 0
            if self._is_editable:
                reach = self._places.line(following.start) - 1 if following else last
            found.append(self._entity(declaration, first, reach, owner))
        return found

    def _entity(self, found: Declaration, first: int, reach: int, owner: str) -> Fields:
        text, vocabulary, scope = self._text, self._vocabulary, " { ".join(self.scopes)
        if found.kind == Kind.NAMESPACE:
            self.scopes += (
                " ".join(re.findall(r'\w+|"\S+"', MARKER.sub("", text[found.start : found.body]))),
            )
        elif found.kind == Kind.CLOSING:
            self.scopes = self.scopes[:-1]
        needs, waiver = ([], "") if found.parent else vocabulary.needs(text, found, scope)
        if self._is_editable and found.kind == Kind.FUNCTION and not found.qualifiers:
            needs, waiver = [], ""  # an edit elsewhere could add a conversion
        vocabulary.note(text, found)
        names = tuple(_lookup_name(name) for name in found.names if name)
        owner = found.qualifiers[-1] if found.qualifiers else owner

        head = tail = found.end
        members: list[Fields] = []
        if found.kind == Kind.CLASS and found.body:
            head, tail = found.body + 1, found.body_end - 1
            if found.members:
                closing = self._places.line(tail) - 1
                members = self._entities(found.members, closing, names[0] if names else owner)
        elif found.kind == Kind.FUNCTION and found.body:
            head = found.signature_end
        traits = self._traits(found, names, owner)
        interface = self._words(text[found.start : head] + text[tail : found.end], found, traits)
        body = self._words(text[head:tail], None, 0) if found.kind == Kind.FUNCTION else set()
        if found.kind == Kind.FUNCTION:
            is_inlined = not _ALWAYS_INLINE.isdisjoint(interface)
            if is_inlined and not (found.parent and found.body):  # a prototype may say so for it
                vocabulary.always_inline.add(f"{owner}::{names[0]}" if found.parent else names[0])
            if not found.parent:
                is_inlined |= not vocabulary.always_inline.isdisjoint(
                    (names[0], f"{owner}::{names[0]}")
                )
            if found.body and not is_inlined and self._can_lose_body(found):
                traits |= Trait.DROPPABLE
            else:
                interface, body = interface | body, set()
        open_part = text[found.start : head if traits & Trait.DROPPABLE or members else found.end]
        if (
            traits & Trait.TEMPLATE
            or ("auto" in open_part and re.search(_AUTO_PARAMETER, open_part))
            or ("]" in open_part and re.search(_TEMPLATE_LAMBDA, open_part))
        ):
            traits |= Trait.GENERIC | (Trait.TEMPLATE if traits & Trait.DROPPABLE else 0)
        traits |= self._storage(found, traits, interface)
        traits |= self._effects(found, head, interface, body)
        if found.kind == Kind.FUNCTION and not found.parent:  # a prototype may say so for it
            vocabulary.startup.update(names if traits & Trait.STARTUP else ())
            traits |= Trait.STARTUP if not vocabulary.startup.isdisjoint(names) else 0
        if not vocabulary.locators.isdisjoint(interface):
            is_free = not owner or traits & Trait.FRIEND
            nameless = _ANY_OPERATOR if is_free else owner
            is_nameless = traits & Trait.NAMELESS and (owner or found.kind == Kind.FUNCTION)
            vocabulary.locators.update([nameless] if is_nameless else names)
        if found.kind == Kind.INSTANTIATION:
            needs = sorted(interface & vocabulary.classes)

        offsets = (found.start, found.specifiers, head, tail, found.end)
        last = max(self._places.line(found.end - 1), reach)
        return (
            *(found.kind, traits, names, owner, scope),
            *(offset - self._origin for offset in offsets),
            *(first - self._line, last - self._line),
            *(tuple(interface), tuple(body - interface), tuple(needs), waiver, members),
        )

    def _words(self, text: str, declared: Declaration | None, traits: int) -> set[str]:
        """Those that `text` uses. To declare a name is not to use it, unless it is virtual."""
        listed = _WORD.findall(re.sub(QUOTED, " ", text) if '"' in text else text)
        if declared and not (traits & Trait.VIRTUAL or declared.kind == Kind.ALIAS):
            # Of several names, some may only be in a declarator like `(Class::*member)`.
            is_certain = len(declared.names) == 1
            if traits & Trait.FRIEND:  # it may refer to what is declared elsewhere
                is_certain &= declared.kind != Kind.VARIABLE
                is_certain &= not (
                    declared.qualifiers or (declared.kind == Kind.CLASS and "::" in text)
                )
            for name in declared.names if is_certain else ():
                if name in listed:
                    listed.remove(name)
        found = set(listed)
        found.update(re.findall(r"\b\d[\w.']*?(_\w+)", text) if "_" in text else ())  # suffixes
        for word in [word for word in found if word[-1] == "<"]:
            found.remove(word)
            found.add(name := word.rstrip(" <"))
            if name in self._vocabulary.function_templates:
                found.add(f"{name}<")
        if declared and _converts_to_any_type(text, declared):
            found.add(ANY_CONVERSION)
        return found - _KEYWORDS

    def _traits(self, found: Declaration, names: tuple[str, ...], owner: str) -> int:
        keywords, is_member = found.keywords, found.parent is not None
        name = names[0] if names else ""
        traits = Trait.TEMPLATE if found.is_template else 0
        for trait, holds in (
            (Trait.SPECIALIZATION, found.is_specialization),
            (Trait.QUALIFIED, bool(found.qualifiers)),
            (Trait.MEMBER, is_member),
            (Trait.FRIEND, "friend" in keywords or self._text.startswith("friend ", found.start)),
            (Trait.INTERNAL, UNNAMED in self.scopes or ("static" in keywords and not is_member)),
        ):
            traits |= trait if holds else 0
        is_nameless = not name
        if found.kind == Kind.FUNCTION:
            if (owner and name in self._vocabulary.virtuals) or {"override", "final"} & keywords:
                traits |= Trait.VIRTUAL if self._may_override(found) else 0
            is_nameless = name == owner or bool(re.match(r"~|operator\b", name))
            if is_member:  # a field that points to a function looks like a function
                parameters = self._text[slice(*found.parameters)]
                is_nameless |= keywords <= {"const", "mutable"} or bool(
                    re.match(r"\(\s*[*&]", parameters)
                )
            if found.body or re.search(
                r"=\s*default\s*;$", self._text[found.parameters[1] : found.end]
            ):
                traits |= Trait.DEFINES
        elif found.kind == Kind.VARIABLE:
            is_nameless |= is_member and "static" not in keywords
            is_declaration = bool({"extern", 'extern"'} & keywords)
            if not is_declaration or "=" in self._text[found.start : found.end]:
                traits |= Trait.DEFINES
        elif found.kind == Kind.ALIAS:
            is_nameless |= is_member and not keywords  # a using-declaration
            is_nameless |= name.startswith("operator")
        elif found.kind in (Kind.CLASS, Kind.ENUM):
            is_nameless |= is_member and "declarator" in keywords
            traits |= Trait.DEFINES if found.body else 0
            if found.body and re.search(r"(?<!:):(?!:)", self._text[found.specifiers : found.body]):
                traits |= Trait.DERIVED
        if (
            is_nameless
            or traits & Trait.VIRTUAL
            or (traits & Trait.FRIEND and found.kind != Kind.FUNCTION)
        ):
            traits |= Trait.NAMELESS
        return traits

    def _may_override(self, function: Declaration) -> bool:
        if "static" in function.keywords or "friend" in function.keywords:
            return False
        if not function.parent or "virtual" in function.keywords:
            return True
        head = self._text[function.parent.specifiers : function.parent.body]
        return bool(re.search(r"(?<!:):(?!:)", head))

    def _can_lose_body(self, function: Declaration) -> bool:
        if function.deduces_return_type or function.keywords & {"constexpr", "consteval"}:
            return False
        is_friend = "friend" in function.keywords
        if (is_friend or function.qualifiers) and "=" in self._text[slice(*function.parameters)]:
            return False
        return not (is_friend and (function.is_template or function.is_constrained))

    def _storage(self, found: Declaration, traits: int, interface: set[str]) -> int:
        keywords = found.keywords
        if found.kind == Kind.VARIABLE:
            is_variable = bool(traits & Trait.DEFINES) and "concept" not in keywords
            is_variable &= not found.parent or "static" in keywords
        elif found.kind == Kind.FUNCTION:  # `Type name(argument);` reads like one
            rest = self._text[found.parameters[0] : found.end]
            is_variable = not (found.parent or found.body or "extern" in keywords)
            is_variable = is_variable and bool(re.fullmatch(_MAY_BE_ARGUMENTS, rest))
            is_variable &= not re.search(
                r"\bvoid\s+[\w:]+\s*$", self._text[found.start : found.parameters[0]]
            )
        else:
            is_variable = "declarator" in keywords and not found.parent
            is_variable &= not self._text.startswith("typedef", found.specifiers)
        if not is_variable:
            return 0
        is_constant = "constexpr" in keywords or (found.kind == Kind.VARIABLE and not interface)
        is_defined_elsewhere = found.parent and "inline" not in keywords
        return Trait.VARIABLE | (0 if is_constant or is_defined_elsewhere else Trait.INITIALIZED)

    def _effects(self, found: Declaration, head: int, interface: set[str], body: set[str]) -> int:
        if found.kind == Kind.NAMESPACE:
            return 0
        own = self._text[found.start : head if found.members else found.end]
        everything = interface | body
        traits = 0
        if (not _STARTUP_WORDS.isdisjoint(everything) and re.search(_STARTUP_ATTRIBUTE, own)) or (
            found.kind == Kind.ASSERTION and not _ASSEMBLY.isdisjoint(interface)
        ):
            traits |= Trait.STARTUP
        may_use_operator = self._is_editable and found.kind in (Kind.FUNCTION, Kind.VARIABLE)
        locators = self._vocabulary.locators
        if not locators.isdisjoint(everything) or (may_use_operator and _ANY_OPERATOR in locators):
            traits |= Trait.LOCATED | Trait.KNOWS_COLUMN
        if LINE_PREFIX in own and re.search(LINE_VALUE, own):
            traits |= Trait.LOCATED
            declared = own[: head - found.start]
            is_spelled = re.search(rf'[\w"]{LINE_VALUE}|{LINE_VALUE}[\w"]', declared)
            if is_spelled or found.kind not in (Kind.FUNCTION, Kind.VARIABLE):
                traits |= Trait.SPELLS_LINE
        return traits


def macros_of(output: str) -> str:
    """The `#define` and `#undef` lines of `-E -dD` output."""
    found = (match[0] for match in re.finditer(_macro_pattern(output), output))
    return "".join(f"{line}\n" for line in found if line[0] == "#")


def without_macros(output: str) -> str:
    return re.sub(_macro_pattern(output), lambda m: "" if m[0][0] == "#" else m[0], output)


def _macro_pattern(output: str) -> str:
    """A raw string can hold a line that looks like a directive."""
    return f"{_MACRO}|{QUOTED}" if 'R"' in output else _MACRO


def _converts_to_any_type(text: str, found: Declaration) -> bool:
    """Whether it is like `template <class T> operator T()`. `text` starts where it does."""
    if not (found.is_template and found.names and found.names[0].startswith("operator ")):
        return False
    target = found.names[0].replace(" const", "").split()[-1].rstrip("&*")
    return target in _WORD.findall(text[: found.specifiers - found.start])


def _lookup_name(name: str) -> str:
    """A literal operator is found by its suffix."""
    return name.removeprefix('operator""').strip() if name.startswith('operator""') else name


def _as_written(written: Written, line: int, directive: str) -> str:
    """A macro's definition as the file has it, so that messages point at the right columns."""
    keyword, name = directive[1:].replace("(", " ").split()[:2]
    for first, last, found in written.directives_in(line, line):
        if found == keyword and name in written.lines[first]:
            return written.text(first, last)
    return directive

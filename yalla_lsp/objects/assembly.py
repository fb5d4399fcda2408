"""Read unoptimized assembly into a graph of the symbols it defines and what each refers to."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from yalla_lsp.objects.control import Block, CallSite, normal_run

_NAME = r"[A-Za-z_.$\x80-\xff][\w.$\x80-\xff]*"
_TYPE = re.compile(rf'\n\t\.type\t"?({_NAME})"?, ?[@%](\w+)')
_BINDING = re.compile(rf'\n\t\.(globl|weak)\t"?({_NAME})')
_ALIAS = re.compile(rf'\n\t?\.set\s+"?({_NAME})"?, ?"?({_NAME})|\n({_NAME}) = ({_NAME})')
_COMMON = re.compile(rf"\n\t\.comm\t({_NAME})")
_FILE = re.compile(r'\n\t\.file\s+(\d+) (?:"[^"]*" )?"([^"]*)"')
_LOCATION = re.compile(r"\n\t\.loc\s+(\d+) ")
_POINTER = re.compile(rf'\n\t\.(?:quad|xword|dword|8byte)\t"?({_NAME})')
_CONSTANT_TABLE = re.compile(r"\n(\.LC\d+):((?:\n\t\.(?:quad|xword|long|zero|byte|value)\t.*)+)")
_INSTRUCTION = re.compile(r"\n(?:(\.L\w+):|\t([a-z][\w.]*)[\t ]*(.*))")
_OPERAND = re.compile(r'(?<![\w%@.])\$?"?([A-Za-z_.\x80-\xff][\w.$\x80-\xff]*)')
_CONSTANT = re.compile(r"\$(\d+),")
_CALLS = frozenset({"call", "callq", "bl"})
_ALWAYS_JUMPS = frozenset({"jmp", "jmpq", "b", "br", "notrack"})
_MAY_JUMP = ("j", "b.", "cbz", "cbnz", "tbz", "tbnz")
_FAILS = re.compile(r"_Unwind_Resume|__cxa_(?:re)?throw|__assert_fail|abort$|_ZSt\d+__throw_")
# What optimization removes: passing values around, and setting up the frame.
_PLUMBING = ("mov", "push", "pop", "lea", "ret", "nop", "endbr", "ld", "st", "clt")


@dataclass(slots=True, eq=False)
class Node:
    name: str
    is_function: bool = False
    is_local: bool = True
    is_weak: bool = False
    is_writable: bool = False
    file: str = ""  # that the first line of a function is in
    work: int = 0  # instructions that would be left after optimization, roughly
    references: set[str] = field(default_factory=set)
    calls: list[CallSite] = field(default_factory=list)  # those of a run with no failure
    addresses: set[str] = field(default_factory=set)  # references other than calls


def read_graph(assembly: str) -> dict[str, Node]:
    """Needs assembly with line information, and each variable in a section of its own."""
    files = dict(_FILE.findall(assembly))
    nodes = {name: Node(name, is_writable=True) for name in _COMMON.findall(assembly)}
    types = list(_TYPE.finditer(assembly))
    for declared, following in zip(types, [*types[1:], None], strict=False):
        name, kind = declared.groups()
        text = assembly[declared.end() : following.start() if following else len(assembly)]
        node = nodes[name] = Node(name, is_function="function" in kind)
        if node.is_function:
            _read_function(node, text.partition("\n\t.size\t")[0], files)
        else:
            data = text.partition(f"\n{name}:")[2].partition("\n\t.section")[0]
            node.references = node.addresses = set(_POINTER.findall(data))
            label = declared.end() + max(text.find(f"\n{name}:"), 0)
            section = assembly.rfind("\n\t.section", 0, label)
            is_constant = assembly.startswith((".rodata", ".data.rel.ro"), section + 11)
            node.is_writable = f"\n{name}:" not in text or not is_constant
    for name, table in _CONSTANT_TABLE.findall(assembly):
        pointers = set(_POINTER.findall(table))
        nodes[name] = Node(name, references=pointers, addresses=pointers)
    for alias in _ALIAS.findall(assembly):
        name, target = filter(None, alias)
        if original := nodes.get(target):
            nodes[name] = Node(name, original.is_function, file=original.file, references={target})
            nodes[name].calls.append(CallSite(target, 0, 0, is_certain=True))
    for binding, name in _BINDING.findall(assembly):
        if name in nodes:
            nodes[name].is_local = False
            nodes[name].is_weak |= binding == "weak"
    return nodes


def _read_function(node: Node, text: str, files: dict[str, str]) -> None:
    if location := _LOCATION.search(text):
        node.file = files.get(location[1], "")
    blocks = [Block()]
    compared = 0
    for label, mnemonic, operands in _INSTRUCTION.findall(text):
        block = blocks[-1]
        names = _OPERAND.findall(operands)
        if label:
            blocks.append(Block(label))
        elif mnemonic in _CALLS:
            block.calls += names[:1]
            block.work += not names
            if names and _FAILS.match(names[0]):
                block.fails, block.falls_through = True, False
                blocks.append(Block())
        elif mnemonic in _ALWAYS_JUMPS or mnemonic.startswith(_MAY_JUMP):
            node.addresses.update(name for name in names if not name.startswith(".L"))
            block.target = names[-1] if names else operands
            block.falls_through = mnemonic not in _ALWAYS_JUMPS
            block.jumps_below = compared * (mnemonic in ("jl", "jle", "jb", "jbe"))
            block.jumps_above = compared * (mnemonic in ("jg", "jge", "ja", "jae"))
            blocks.append(Block())
        elif mnemonic.startswith("ret"):
            block.falls_through = False
            blocks.append(Block())
        else:
            block.work += not mnemonic.startswith(_PLUMBING) and "sp" not in operands
            node.addresses.update(names)
        constant = _CONSTANT.match(operands) if mnemonic.startswith("cmp") else None
        compared = int(constant[1]) if constant else 0
    node.references = node.addresses.union(*(block.calls for block in blocks))
    node.work, node.calls = normal_run(blocks)

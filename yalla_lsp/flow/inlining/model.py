"""What the planner is given, and what it answers.

Sizes count instructions and times count cycles, on GCC's scale: an addition is 1 and 1.
"""

from __future__ import annotations

import enum
from dataclasses import dataclass

# Entering and leaving a function, which an inlined body no longer does.
FRAME_SIZE = 3
FRAME_TIME = 2


class Linkage(enum.Enum):
    """What becomes of a body once every call to it is inlined."""

    EXPORTED = enum.auto()  # it stays
    LOCAL = enum.auto()  # it goes
    SHARED = enum.auto()  # inline or a template: it goes, but other units may hold a copy
    BORROWED = enum.auto()  # compiled elsewhere, so only inlined copies count towards the unit
    INTERPOSABLE = enum.auto()  # the linker may pick another body, so it cannot be inlined
    UNDEFINED = enum.auto()  # there is no body to see


@dataclass(frozen=True, slots=True)
class Function:
    """`size` and `time` include the frame and the function's own calls, but not its callees."""

    name: str
    size: int = FRAME_SIZE
    time: float = FRAME_TIME
    linkage: Linkage = Linkage.EXPORTED
    declared_inline: bool = False
    always_inline: bool = False
    noinline: bool = False
    flatten: bool = False
    address_taken: bool = False
    cold: bool = False
    runs_once: bool = False


@dataclass(frozen=True, slots=True)
class Call:
    """A call site. `size` and `time` are those of making the call, arguments included."""

    caller: str
    callee: str
    frequency: float = 1.0  # per entry to the caller
    size: int = 1
    time: float = 10
    loop_depth: int = 0
    # Inlining would reveal something: the target of an indirect call, or a loop's trip count.
    hinted: bool = False


@dataclass(frozen=True)
class Graph:
    """Names are unique. A callee that is not among `functions` has no body."""

    functions: tuple[Function, ...]
    calls: tuple[Call, ...]


class Algorithm(enum.StrEnum):
    GREEDY = "greedy"
    NAIVE = "naive"


@dataclass(frozen=True)
class Limits:
    """How much one call may grow its caller."""

    early: int
    declared_inline: int
    other: int
    hint_percent: int  # scales a limit for a call with a hint or a big speed-up
    big_speedup_percent: int


O2 = Limits(early=6, declared_inline=70, other=15, hint_percent=200, big_speedup_percent=30)
O3 = Limits(early=14, declared_inline=200, other=30, hint_percent=600, big_speedup_percent=15)


@dataclass(frozen=True)
class Options:
    """The unit may grow to `unit_growth` percent over its size, or over `unit_floor` if larger.

    That size is taken after the early pass, which no budget limits.
    """

    algorithm: Algorithm = Algorithm.GREEDY
    rounds: int = 10
    unit_growth: int = 40
    unit_floor: int = 10_000
    limits: Limits = O3
    only_forced: bool = False  # as at -O0
    for_size: bool = False  # as at -Os: every call is cold


class Reason(enum.Enum):
    ALWAYS_INLINE = "the callee is marked always_inline"
    FLATTEN = "the caller is marked flatten"
    SHRINKS = "the body is no larger than the call"
    EARLY = "the body is barely larger than the call"
    PROFITABLE = "the time saved is worth the growth"
    BODY_VANISHES = "inlining every call to it removes the body, so the code does not grow"
    UNROLLED = "the recursion is small enough to unroll"

    NO_BODY = "the body is not in this translation unit"
    NOINLINE = "the callee is marked noinline"
    INTERPOSABLE = "the linker may replace the body with another"
    NOT_OPTIMIZED = "the file is compiled without inlining"
    RECURSIVE = "the call is recursive"
    TOO_LARGE = "the body is too large"
    COLD = "the call runs too rarely to be worth the growth"
    CALLER_CAP = "the caller has grown as much as it may"
    UNIT_CAP = "the translation unit has grown as much as it may"


@dataclass(frozen=True, slots=True)
class Decision:
    """Inlining a function copies its calls, and each copy is weighed where it lands.

    `inline` says that at least one copy of the call is inlined, and `left` how many are not.
    """

    call: Call
    inline: bool
    reason: Reason
    growth: int
    hot: bool
    left: int


@dataclass(frozen=True)
class Estimate:
    """Of the whole unit. The time is that of running each entry point once."""

    size: int
    time: float


@dataclass(frozen=True)
class Plan:
    decisions: tuple[Decision, ...]  # one for each call of the graph, in its order
    before: Estimate
    after: Estimate
    removed: frozenset[str]  # the functions that no call needs any longer

    @property
    def inlined(self) -> frozenset[str]:
        """The functions whose bodies are inlined somewhere."""
        return frozenset(d.call.callee for d in self.decisions if d.inline)

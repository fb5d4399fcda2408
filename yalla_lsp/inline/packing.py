"""A plan that is cheap to receive and to keep.

As objects, a large file's calls would stall a server while it loads them, and again at each
garbage collection. Plain tuples of bytes load quickly, and the collector skips them.
"""

from __future__ import annotations

import dataclasses
import pickle
from typing import NamedTuple, cast

from yalla_lsp.inline.model import FilePlan, PlannedCall

PackedCall = tuple[int, int, bytes]
"""Where the callee's name starts and ends, and the call."""


class PackedPlan(NamedTuple):
    summary: FilePlan  # without its calls
    calls: list[PackedCall]  # in source order, as are the missed ones
    missed: list[PackedCall]


def pack(plan: FilePlan) -> PackedPlan:
    calls = [(*call.place.name_span, pickle.dumps(call)) for call in plan.calls]
    missed = [packed for packed, call in zip(calls, plan.calls, strict=True) if call.is_missed]
    return PackedPlan(dataclasses.replace(plan, calls=()), calls, missed)


def unpack(call: bytes) -> PlannedCall:
    return cast(PlannedCall, pickle.loads(call))

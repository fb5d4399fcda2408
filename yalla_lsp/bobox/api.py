"""Bobox's public names: all that the analyses know of it."""

import re

NAMESPACE = "bobox"
BASE = "bobox::basic_box"
STREAM = "input_stream"
CLASSES = frozenset(
    {"basic_box", "box", "task", "envelope", "column", "generic_distinctizer", STREAM}
)

INIT = "init_impl"
SYNC_BODIES = ("sync_body", "sync_mach_etwas")
ASYNC_BODIES = ("async_body", "async_mach_etwas", "body_mach_etwas")
PUSH = "push_envelope_impl"  # no body, as it may run on the sender's stack
BODIES = SYNC_BODIES + ASYNC_BODIES

INPUTS = "inputs"
INPUTS_LIST = "BOBOX_BOX_INPUTS_LIST"
OUTPUTS = "outputs"
INPUT_BY_NAME = "get_input_by_name"
INPUT_TYPE = "input_index_type"
MODEL = "model"
STATELESS = "BST_STATELESS"

POP = "pop_envelope"
PREFETCH = "prefetch_envelope"
TO_ARC = "input_to_inarc"
SEND = "send_envelope"
SEND_PILL = "send_poisoned"
YIELD = "yield"
WAIT = "wait"
SUSPEND = "suspend"
RESUME = "resume"
METHODS = frozenset(
    {POP, PREFETCH, TO_ARC, SEND, SEND_PILL, YIELD, WAIT, SUSPEND, RESUME}
    | {"allocate", "get_output_descriptor"}
)

ENVELOPE_SIZES = ("get_size", "get_capacity")
END_OF_STREAM = "eof"
ACCESSORS = frozenset(
    "get_column get_columns get_columns_raw_data get_columns_data get_raw_data get_data".split()
)

_HINTS = (*BODIES, POP, "basic_box", "BOBOX_BOX_")
BODY_OR_INIT = re.compile(rf"\b(?:{'|'.join((*BODIES, INIT))})\b")


def may_hold_box(text: str) -> bool:
    return any(hint in text for hint in _HINTS)

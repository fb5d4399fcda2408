"""Whether an attempt would be quicker than the route after it, by the file's measured times."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from yalla_lsp.substitute.store.snapshot import Snapshot

_WITHIN_THE_ERROR = 0.15  # seconds

# As fitted to the replayed edits.
_PARSING_OVER_PREPROCESSING = 8
_WITH_BODIES = 1.6
_SPARED_BY_PRECOMPILING = 0.8
_OVERHEAD_OF_STALE_CODE = 1.3


def is_quicker(
    snapshot: Snapshot, text_share: float, has_bodies: bool, stale_share: float, has_real: bool
) -> bool:
    """The shares are of the file's preprocessed text, and of its functions and variables."""
    plain = snapshot["plain_seconds"]
    parsing = min(_PARSING_OVER_PREPROCESSING * snapshot["preprocessing_seconds"], 0.8 * plain)
    attempt = parsing * min(text_share, 1) * (_WITH_BODIES if has_bodies else 1)
    attempt += (plain - parsing) * stale_share * _OVERHEAD_OF_STALE_CODE
    otherwise = plain - (_SPARED_BY_PRECOMPILING * parsing if has_real else 0)
    return attempt < otherwise + _WITHIN_THE_ERROR

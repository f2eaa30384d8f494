"""A row of the HMM's states as vectors. Arrays of states are C-contiguous float32.

Each side of the imbalance fills a vector: the balanced state, that side's strengths, and two lanes
of no meaning.
"""

from typing import Any

import numpy as np

from pairgwas.core.compiled.jit import inlined
from pairgwas.core.compiled.lanes import lane_access, lane_shuffle, prefetch
from pairgwas.imbalance.hmm.states import N_STATES

LANES = 8
load_lanes, store_lanes, in_all_lanes = lane_access(LANES, stride=1, kind="float32")
load_states, _, same_in_all_states = lane_access(N_STATES, stride=N_STATES, kind="float32")
Row = int | np.integer
MEANINGFUL = np.array([1, 1, 1, 1, 1, 1, 0, 0], np.float32)
# Each side has half of the balanced state, so that one formula serves all lanes.
SHARES = np.r_[0.5, MEANINGFUL[1:]].astype(np.float32)

# A row is moved as two vectors that overlap: its head and its tail.
_TAIL = N_STATES - LANES
_side_a = lane_shuffle(0, 11, 12, 13, 14, 15, 0, 0)
_head, _tail = lane_shuffle(0, 1, 2, 3, 4, 5, 9, 10), lane_shuffle(3, 4, 5, 9, 10, 11, 12, 13)
_ROWS_AHEAD = 32


@inlined
def load_ends(states: np.ndarray, row: Row) -> tuple[Any, Any]:
    """For work that treats all states alike."""
    start = np.int64(row) * N_STATES
    return load_lanes(states, start), load_lanes(states, start + _TAIL)


@inlined
def store_ends(states: np.ndarray, row: Row, head: Any, tail: Any) -> None:
    store_lanes(states, np.int64(row) * N_STATES, head)
    store_lanes(states, np.int64(row) * N_STATES + _TAIL, tail)


@inlined
def load_sides(states: np.ndarray, row: Row) -> tuple[Any, Any]:
    """Toward B, and toward A."""
    head, tail = load_ends(states, row)
    return head, _side_a(head, tail)


@inlined
def store_sides(states: np.ndarray, row: Row, b: Any, a: Any) -> None:
    store_ends(states, row, _head(b, a), _tail(b, a))


@inlined
def look_ahead(states: np.ndarray, rows: np.ndarray, t: Row, direction: int) -> None:
    """A table of a whole chromosome is too large for the cache, so its rows are sent for early."""
    later = int(np.int64(t)) + direction * _ROWS_AHEAD
    later = min(later, len(rows) - 1) if direction > 0 else max(later, 0)
    start = np.int64(rows[np.uint64(later)]) * N_STATES
    prefetch(states, start)
    prefetch(states, start + N_STATES - 1)

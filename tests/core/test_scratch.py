import numpy as np
import pytest

from pairgwas.core.memory import scratch
from pairgwas.core.memory.scratch import OnDisk, scratch_array, scratch_copy


def test_arrays_go_to_disk_while_memory_is_taken_and_no_longer(monkeypatch):
    held = sum(array.nbytes for array in scratch._held.values())
    monkeypatch.setattr(scratch, "MOST_HELD_BYTES", held + 1000)
    first = scratch_array((100, 6), np.uint8)
    assert isinstance(first, np.ndarray) and isinstance(scratch_array((100, 6), np.uint8), OnDisk)
    del first
    assert isinstance(scratch_array((100, 6), np.uint8), np.ndarray)


@pytest.mark.parametrize("shape", [(50,), (50, 3), (50, 3, 2)])
def test_rows_on_disk_are_read_and_written_as_an_array_s_are(shape):
    random = np.random.default_rng(1)
    plain, on_disk = np.zeros(shape, np.float32), OnDisk(shape, np.float32)
    for start, stop in np.sort(random.integers(0, 60, (40, 2))):
        assert np.array_equal(on_disk[start:stop], plain[start:stop])
        plain[start:stop] = on_disk[start:stop] = random.random(plain[start:stop].shape)
    assert plain.any() and np.array_equal(scratch_copy(on_disk), plain)

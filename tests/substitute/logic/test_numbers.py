import pytest
from hypothesis import given
from hypothesis import strategies as st

from yalla_lsp.objects.dwarf import numbers

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("encoded", "unsigned", "signed"),
    [("02", 2, 2), ("7e", 126, -2), ("ff00", 127, 127), ("8001", 128, 128), ("807f", 16256, -128)],
)
def test_known_encodings(encoded, unsigned, signed):
    data = bytes.fromhex(f"ff{encoded}ff")
    assert numbers.unsigned(data, 1) == (unsigned, len(data) - 1)
    assert numbers.signed(data, 1) == (signed, len(data) - 1)


@given(st.data(), st.integers(1, 10))
def test_padded_numbers_read_back(data, size):
    limit = 1 << 7 * size
    value = data.draw(st.integers(0, limit - 1))
    assert numbers.unsigned(numbers.padded(value, size), 0) == (value, size)
    value -= limit // 2
    assert numbers.signed(numbers.padded(value, size), 0) == (value, size)

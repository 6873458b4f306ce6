"""The seed and the polynomial of the cube root in pairs of f32."""

from mpmath import mp

from .series import Series
from .singles import minimax_function

ERROR = "relative"

# A multiple of the top 16 bits of a float that is nearly a third of all its bits.
THIRD = 2**16 // 3
# The most that 1 − x·y³ may be, for the seed y.
LARGEST_MISS = 0.11


def from_bits(bits: int) -> float:
    """The positive normal f32 with these bits."""
    return (1 + bits % 2**23 / 2**23) * 2.0 ** (bits // 2**23 - 127)


def misses(offset: int) -> list[float]:
    """1 − x·y³ at both ends of each run of normal floats x that have the same seed y."""
    ends = (top << 16 | rest for top in range(0x80, 0x7F80) for rest in (0, 0xFFFF))
    return [1 - from_bits(x) * from_bits(offset - (x >> 16) * THIRD) ** 3 for x in ends]


def seed_offset() -> int:
    """The offset that leaves the seed as far too large as too small."""
    offset = (127 << 23) * 4 // 3
    for _ in range(5):
        errors = misses(offset)
        offset += round((max(errors) + min(errors)) / 6 * 2**23)
    if max(map(abs, misses(offset))) > LARGEST_MISS:
        raise ArithmeticError("the seed of the cube root is outside its polynomial's interval")
    return offset


def items() -> list[str]:
    """The constants."""
    series = Series(
        "inverse_cube_root_tail",
        "1/∛(1 − e) = 1 + e·P(e)",
        "e",
        (-LARGEST_MISS, LARGEST_MISS),
        lambda e: (1 / mp.cbrt(1 - e) - 1) / e,
        lambda e: e * mp.cbrt(1 - e),
    )
    return [
        "/// Times the top 16 bits of a word, this is nearly a third of the word.\n"
        f"pub(super) const THIRD: u32 = {THIRD};",
        f"/// Less that third of x's bits, these are the bits of a y with x·y³ within {LARGEST_MISS} of 1.\n"
        f"pub(super) const SEED_OFFSET: u32 = {seed_offset():#_x};",
        minimax_function(series, 4),
    ]

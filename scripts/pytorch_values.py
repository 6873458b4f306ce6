#!/usr/bin/env python3
"""Prints what PyTorch's pointwise operators give on edge inputs, for tests/device/pointwise/. Needs torch.

Usage: python3 scripts/pytorch_values.py > tests/device/pointwise/pytorch.txt

A line is a type, a name and values. The name `2.0` is the first operand of every operator that takes two, and so on.
A type has a line for an operator only if PyTorch takes it, and gives that type or bool. A float is its bits in
hexadecimal without the trailing zeros. A bool is 0 or 1, and `!` is a division by zero.

The operands are strided, which keeps PyTorch to its scalar code. Its vector code differs from that in the sign of
`maximum(0, -0)`, and gives NaN for an `fmod` whose quotient overflows.
"""

import itertools
import math
import random
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch

Tensor = Any
DType = Any
Row = tuple[float, ...]

TYPES = {
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
    "i32": torch.int32,
    "i64": torch.int64,
    "bool": torch.bool,
}

UNARY = """neg rsqrt erf abs reciprocal sqrt sign floor ceil round trunc relu sigmoid isnan isinf logical_not
    bitwise_not exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"""
BINARY = """div pow add sub mul maximum minimum fmod remainder eq ne lt le gt ge logical_and logical_or logical_xor
    bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift atan2"""


def with_scalars(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """An operator whose operands after the first are scalars, on tensors of them."""

    def apply(*operands: Tensor) -> Tensor:
        rows = zip(*operands, strict=True)
        return torch.stack([function(x, *(scalar.item() for scalar in scalars)) for x, *scalars in rows])

    return apply


OPERATORS: dict[str, tuple[int, Callable[..., Tensor]]] = {
    **{name: (1, getattr(torch, name)) for name in UNARY.split()},
    **{name: (2, getattr(torch, name)) for name in BINARY.split()},
    "gelu": (1, torch.nn.functional.gelu),
    "gelu.tanh": (1, partial(torch.nn.functional.gelu, approximate="tanh")),
    "div.trunc": (2, partial(torch.div, rounding_mode="trunc")),
    "div.floor": (2, partial(torch.div, rounding_mode="floor")),
    "clamp_min": (2, with_scalars(torch.clamp_min)),
    "clamp_max": (2, with_scalars(torch.clamp_max)),
    "leaky_relu": (2, with_scalars(torch.ops.aten.leaky_relu)),
    "clamp": (3, torch.clamp),
    "hardtanh": (3, with_scalars(torch.ops.aten.hardtanh)),
    "where": (3, lambda condition, x, y: torch.where(condition != 0, x, y)),
}


def both_signs(values: list[float]) -> list[float]:
    """Each value, and then its negation."""
    return [signed for value in values for signed in (value, -value)]


def float_rows(dtype: DType, arity: int) -> list[Row]:
    """Operands for a float type, before they are rounded to it."""
    info = torch.finfo(dtype)
    least = info.smallest_normal * info.eps
    if arity == 1:
        ties = [0.5 - info.eps / 4, 0.5, 1.5, 2.5, 0.5 / info.eps + 0.5, 1 / info.eps - 0.5, 1 / info.eps + 1]
        ordinary = [info.eps, 0.1, 1, 1 + info.eps, math.pi, 6, 20, 100]
        ends = [0.0, least, info.smallest_normal, info.max, math.inf]
        return [(x,) for x in both_signs([*ends, *ties, *ordinary, math.nan])]
    if arity == 3:
        return list(itertools.product([0.0, -0.0, 2, -math.inf, math.nan], repeat=3))
    edges = [*both_signs([0.0, 1, 3, math.inf]), least, 0.1, -7.5, info.max, math.nan]
    # Quotients near 2^precision are those that floor division must repair.
    rng = random.Random(7)
    divisors = [rng.choice([-1, 1]) * rng.uniform(0.1, 3) for _ in range(40)]
    near = [(rng.uniform(-0.6, 0.6) / info.eps * y, y) for y in divisors]
    return [*itertools.product(edges, repeat=2), *near]


def rows_of(dtype: DType, arity: int) -> list[Row]:
    """The operands of each case."""
    if dtype.is_floating_point:
        return float_rows(dtype, arity)
    if dtype == torch.bool:
        return list(itertools.product([False, True], repeat=arity))
    info = torch.iinfo(dtype)
    few = [0, -1, 2, info.min, info.max]
    return list(
        itertools.product(few if arity == 3 else [*few, 1, -2, 3, 7, -7, info.bits - 1, info.bits], repeat=arity)
    )


def strided(values: list[float], dtype: DType) -> Tensor:
    """A tensor whose elements are not adjacent."""
    return torch.tensor([[value, value] for value in values], dtype=dtype)[:, 0]


def words(values: Tensor) -> list[str]:
    """The elements, as the table spells them."""
    if not values.is_floating_point():
        return [str(int(value)) for value in values.tolist()]
    size = values.element_size()
    bits = values.contiguous().view({2: torch.int16, 4: torch.int32, 8: torch.int64}[size]).tolist()
    return [f"{value % 256**size:0{2 * size}x}".rstrip("0") or "0" for value in bits]


def results(name: str, operands: list[Tensor]) -> list[str] | None:
    """What the operator gives, or None if it refuses the type or promotes it."""
    dtype, by_zero = operands[0].dtype, []
    if name in ("div.trunc", "div.floor", "fmod", "remainder") and dtype in (torch.int32, torch.int64):
        x, y = operands
        by_zero = [place for place in range(len(y)) if y[place] == 0]
        for place in by_zero:
            check_refuses_zero(name, x[place], y[place])
        # PyTorch dies of SIGFPE on the one quotient that overflows. Its floor division wraps there, and so does this.
        overflows = (x == torch.iinfo(dtype).min) & (y == -1) & (name == "div.trunc")
        operands = [x, torch.where((y == 0) | overflows, 1, y)]
    try:
        values = OPERATORS[name][1](*operands)
    except (RuntimeError, TypeError):
        return None
    if values.dtype not in (dtype, torch.bool):
        return None
    return ["!" if place in by_zero else word for place, word in enumerate(words(values))]


def check_refuses_zero(name: str, x: Tensor, zero: Tensor) -> None:
    """Fails unless PyTorch reports the division by zero."""
    try:
        OPERATORS[name][1](x, zero)
    except RuntimeError as error:
        if "ZeroDivisionError" in str(error):
            return
    raise AssertionError(f"{name} does not report a division by zero")


def lines(type_name: str, dtype: DType) -> Iterator[list[str]]:
    """One type's operands and results."""
    for arity in (1, 2, 3):
        operands = [strided(list(column), dtype) for column in zip(*rows_of(dtype, arity), strict=True)]
        yield from ([type_name, f"{arity}.{place}", *words(column)] for place, column in enumerate(operands))
        for name in sorted(name for name, (count, _) in OPERATORS.items() if count == arity):
            if values := results(name, operands):
                yield [type_name, f"aten.{name}", *values]


def main() -> None:
    """Prints the table."""
    print(f"# Version 1. From PyTorch {torch.__version__} on the CPU, by scripts/pytorch_values.py.")
    for type_name, dtype in TYPES.items():
        for line in lines(type_name, dtype):
            print(*line)


if __name__ == "__main__":
    main()

"""Times six f64 functions under vulp and under numba-vulkan, in one run on one device.

Both sides keep their data on the device, have their results checked, and are timed from launch to completion. They
take turns, so a change in the machine's load falls on both. numba-vulkan gets the best of several group sizes.
"""

import math
import os
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numba_vulkan as nv
import numpy as np

ROUNDS = 21
GROUP_SIZES = (64, 256, 1024)
# For each of vulp's libraries, the targets for the geometric mean of the ratios and for the least of them.
TARGETS = {"native": (4.0, 2.0), "libclc": (2.0, 0.0)}


@dataclass(frozen=True)
class Function:
    name: str
    on_host: Callable[..., float]
    ranges: tuple[tuple[float, float], ...]


# The same as in ../workloads.rs.
FUNCTIONS = (
    Function("sin", math.sin, ((-100, 100),)),
    Function("exp", math.exp, ((-80, 80),)),
    Function("log", math.log, ((0.001, 1000),)),
    Function("tanh", math.tanh, ((-4, 4),)),
    Function("erf", math.erf, ((-4, 4),)),
    Function("pow", math.pow, ((0.01, 50), (-10, 10))),
)


def peer_kernel(function: Function) -> Any:
    apply = function.on_host

    def unary(x: Any, out: Any) -> None:
        i = nv.global_id(0)
        if i < out.shape[0]:
            out[i] = apply(x[i])

    def binary(x: Any, y: Any, out: Any) -> None:
        i = nv.global_id(0)
        if i < out.shape[0]:
            out[i] = apply(x[i], y[i])

    return nv.jit(unary if len(function.ranges) == 1 else binary)


def peer_timer(function: Function, elements: int) -> Callable[[], float]:
    """Returns a function that times one launch under numba-vulkan, at its best group size."""
    rng = np.random.default_rng(1)
    inputs = [rng.uniform(low, high, elements) for low, high in function.ranges]
    arguments = [nv.to_device(array) for array in (*inputs, np.zeros(elements))]
    kernel = peer_kernel(function)

    def launch(group_size: int) -> float:
        start = time.perf_counter()
        kernel.forall(elements, local_size=group_size)(*arguments)
        nv.synchronize()
        return time.perf_counter() - start

    best = min(GROUP_SIZES, key=lambda size: min(launch(size) for _ in range(4)))
    np.testing.assert_allclose(arguments[-1].copy_to_host(), np.vectorize(function.on_host)(*inputs), rtol=1e-14)
    return lambda: launch(best)


class Vulp:
    """vulp's side, with one of its math libraries, in a process of its own."""

    def __init__(self, program: str, library: str, stack: ExitStack) -> None:
        environment = {**os.environ, "VULP_MATH": library}
        process = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment)
        stack.enter_context(process)
        assert process.stdin is not None and process.stdout is not None
        self.requests, self.answers = process.stdin, process.stdout
        self.device, self.driver, self.elements = (self.answers.readline().strip() for _ in range(3))

    def time(self, name: str) -> float:
        print(name, file=self.requests, flush=True)
        return float(self.answers.readline())


def main(vulp_side: str) -> int:
    warnings.simplefilter("ignore", nv.VulkanPerformanceWarning)
    with ExitStack() as stack:
        sides = [Vulp(vulp_side, library, stack) for library in TARGETS]
        device, elements = sides[0].device, int(sides[0].elements)
        nv.select_device(device)
        print(f"{device}, {sides[0].driver}\n{elements} elements, median of {ROUNDS} launches, ns per element\n")
        print(f"{'f64':<6}{'numba-vulkan':>14}" + "".join(f"{library:>10}{'ratio':>7}" for library in TARGETS))
        rows = []
        for function in FUNCTIONS:
            time_peer = peer_timer(function, elements)
            rounds = [(time_peer(), *(side.time(function.name) for side in sides)) for _ in range(ROUNDS)]
            theirs, *ours = (statistics.median(times) * 1e9 / elements for times in zip(*rounds, strict=True))
            rows.append([theirs / own for own in ours])
            print(f"{function.name:<6}{theirs:>14.2f}" + "".join(f"{own:>10.2f}{theirs / own:>7.2f}" for own in ours))

    print()
    status = 0
    for (library, (for_mean, for_least)), ratios in zip(TARGETS.items(), zip(*rows, strict=True), strict=True):
        mean = statistics.geometric_mean(ratios)
        print(f"{library}: geometric mean {mean:.2f} (target {for_mean}), least {min(ratios):.2f} (target {for_least})")
        status |= mean < for_mean or min(ratios) < for_least
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))

"""Times six f64 functions under vulp and under numba-vulkan, in one run on one device.

Both sides keep their data on the device, have their results checked, and are timed from launch to completion. They
take turns, so a change in the machine's load falls on both. numba-vulkan gets the best of several group sizes.
"""

import math
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numba_vulkan as nv
import numpy as np

ROUNDS = 21
GROUP_SIZES = (64, 256, 1024)
TARGET_RATIO = 2.0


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


def main(vulp_side: str) -> int:
    warnings.simplefilter("ignore", nv.VulkanPerformanceWarning)
    with subprocess.Popen([vulp_side], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as vulp:
        requests, answers = vulp.stdin, vulp.stdout
        assert requests is not None and answers is not None

        def time_vulp(name: str) -> float:
            print(name, file=requests, flush=True)
            return float(answers.readline())

        device, driver, elements = answers.readline().strip(), answers.readline().strip(), int(answers.readline())
        nv.select_device(device)
        print(f"{device}, {driver}\n{elements} elements, median of {ROUNDS} launches, ns per element\n")
        print(f"{'f64':<6}{'vulp':>8}{'numba-vulkan':>14}{'ratio':>8}")
        ratios = []
        for function in FUNCTIONS:
            time_peer = peer_timer(function, elements)
            rounds = [(time_vulp(function.name), time_peer()) for _ in range(ROUNDS)]
            ours, theirs = (statistics.median(times) * 1e9 / elements for times in zip(*rounds, strict=True))
            ratios.append(theirs / ours)
            print(f"{function.name:<6}{ours:>8.2f}{theirs:>14.2f}{ratios[-1]:>8.2f}", flush=True)

    mean = statistics.geometric_mean(ratios)
    print(f"\ngeometric mean of the ratios: {mean:.2f} (target: {TARGET_RATIO})")
    return 0 if mean >= TARGET_RATIO else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))

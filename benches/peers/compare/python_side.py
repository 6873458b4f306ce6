"""numba-vulkan's side of the comparison, or with the argument `cuda`, CuPy's. ../side.rs has the requests."""

import math
import os
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from jobs import FACTOR, LAUNCHES, Array


@dataclass(frozen=True)
class Way:
    label: str
    launch: Callable[[], object]
    result: Callable[[], Array]


class Numba:
    def __init__(self) -> None:
        import numba_vulkan

        self.nv = numba_vulkan
        warnings.simplefilter("ignore", self.nv.VulkanPerformanceWarning)
        self.device = os.environ["PEER_DEVICE"]
        self.nv.select_device(self.device)
        self.wait = self.nv.synchronize
        # A first kernel pays for starting Numba and for its probes, which are not timed.
        one = np.ones(1)
        self.ways("cos.f64", 1, one, one)[0].launch()

    def ways(self, name: str, _side: int, first: Array, second: Array) -> list[Way]:
        nv = self.nv
        if first.dtype != np.float64:
            return []
        apply: Any = getattr(math, name.removesuffix(".f64"), math.sin)

        def unary(x: Any, _y: Any, out: Any) -> None:
            i = nv.global_id(0)
            if i < out.shape[0]:
                out[i] = apply(x[i])

        def binary(x: Any, y: Any, out: Any) -> None:
            i = nv.global_id(0)
            if i < out.shape[0]:
                out[i] = apply(x[i], y[i])

        def three(x: Any, _y: Any, out: Any) -> None:
            i = nv.global_id(0)
            if i < out.shape[0]:
                out[i] = math.sin(x[i]) * math.exp(x[i]) + math.log(x[i])

        kernel = nv.jit({"pow.f64": binary, "first": three}.get(name, unary))

        def way(size: int) -> Way:
            arrays = [nv.to_device(array) for array in (first, second, np.zeros_like(first))]
            launch = kernel.forall(len(first), local_size=size)
            return Way(f"groups of {size}", lambda: launch(*arrays), arrays[2].copy_to_host)

        return [way(size) for size in (64, 256, 1024)]


class Cuda:
    def __init__(self) -> None:
        import cupy
        import cupyx.scipy.special

        self.cp, self.special = cupy, cupyx.scipy.special
        self.device = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
        self.wait = cupy.cuda.runtime.deviceSynchronize

    def ways(self, name: str, side: int, first: Array, second: Array) -> list[Way]:
        cp = self.cp
        x, y, out = cp.asarray(first), cp.asarray(second), cp.asarray(second)
        saxpy = cp.ElementwiseKernel("float32 a, float32 x", "float32 y", "y += a * x")
        results = [out]

        def softmax() -> None:
            results[0] = self.special.softmax(x.reshape(-1, side), axis=1)

        def total() -> None:
            results[0] = x.sum()

        launches: dict[str, Callable[[], object]] = {
            "erf": lambda: self.special.erf(x, out=out),
            "pow": lambda: cp.power(x, y, out=out),
            "copy": lambda: cp.copyto(out, x),
            "saxpy": lambda: saxpy(np.float32(FACTOR), x, out),
            "sum": total,
            "scan": lambda: cp.cumsum(x, out=out),
            "softmax": softmax,
            "matmul": lambda: cp.matmul(x.reshape(side, -1), y.reshape(side, -1), out=out.reshape(side, -1)),
            "wait": lambda: [(cp.add(x, out, out=out), self.wait()) for _ in range(LAUNCHES)],
        }
        job = name.partition(".")[0]
        if job in ("queue", "first"):
            return []
        launch = launches.get(job, lambda: getattr(cp, job)(x, out=out))
        return [Way("CuPy", launch, lambda: cp.asnumpy(results[0]))]


def serve(peer: Numba | Cuda) -> None:
    print(peer.device, flush=True)
    ways: list[Way] = []
    folder = Path()
    for request in sys.stdin:
        answer = ""
        match request.rstrip("\n").split(" ", 3):
            case ["load", name, side, path]:
                folder, dtype = Path(path), np.float64 if name.endswith(("f64", "first")) else np.float32
                first, second = (np.fromfile(folder / file, dtype) for file in ("first", "second"))
                ways = peer.ways(name, int(side), first, second)
                answer = "\t".join(way.label for way in ways)
            case ["run", way]:
                start = time.perf_counter()
                ways[int(way)].launch()
                peer.wait()
                answer = str(time.perf_counter() - start)
            case ["save", way]:
                ways[int(way)].result().tofile(folder / "result")
            case _:
                raise ValueError(f"unknown request: {request}")
        print(answer, flush=True)


if __name__ == "__main__":
    serve(Cuda() if sys.argv[1:] == ["cuda"] else Numba())

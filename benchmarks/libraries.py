"""Smelta and its peers behind one interface, so that each runs the same NumPy-style function."""

import importlib
import os
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

Function = Callable[..., Any]


class NumPy:
    name = "NumPy"
    xp: Any = np

    def put(self, array: Any) -> Any:
        return array

    def get(self, array: Any) -> Any:
        return np.asarray(array)

    def wait(self, arrays: Sequence[Any]) -> None:
        pass

    def prepare(self, function: Function) -> Function:
        return function

    def free_spare_memory(self) -> None:
        pass

    def time(self, function: Function, inputs: Sequence[Any], seconds: float = 0.3) -> tuple[float, list[Any]]:
        """The median ms of a call and its wait, after two that may compile, and the results on the host."""
        arrays = [self.put(array) for array in inputs]
        self.wait(arrays)
        prepared = self.prepare(lambda *arrays: function(self.xp, *arrays))

        def call() -> Sequence[Any]:
            results = prepared(*arrays)
            results = results if isinstance(results, tuple) else (results,)
            self.wait(results)
            return results

        results = [self.get(result) for result in call()]
        call()
        times: list[float] = []
        while len(times) < 5 or (len(times) < 200 and sum(times) < seconds):
            start = time.perf_counter()
            call()
            times.append(time.perf_counter() - start)
        return 1e3 * statistics.median(times), results


class Smelta(NumPy):
    def __init__(self, device: str) -> None:
        self.name, self.xp = device, importlib.import_module("smelta")

    def put(self, array: Any) -> Any:
        return self.xp.asarray(array, device=self.name)

    def wait(self, arrays: Sequence[Any]) -> None:
        self.xp.eval(*arrays)
        self.xp.synchronize()


class CuPy(NumPy):
    name = "CuPy"

    def __init__(self) -> None:
        self.xp = importlib.import_module("cupy")

    def put(self, array: Any) -> Any:
        return self.xp.asarray(array)

    def get(self, array: Any) -> Any:
        return array.get()

    def wait(self, arrays: Sequence[Any]) -> None:
        self.xp.cuda.runtime.deviceSynchronize()

    def free_spare_memory(self) -> None:
        self.xp.get_default_memory_pool().free_all_blocks()


class Jax(NumPy):
    name = "jax.jit"

    def __init__(self) -> None:
        # It would take most of the GPU's memory, drop to float32, and multiply in TF32.
        os.environ.update(XLA_PYTHON_CLIENT_PREALLOCATE="false", JAX_ENABLE_X64="1")
        os.environ.update(JAX_DEFAULT_MATMUL_PRECISION="highest")
        self.jax, self.xp = importlib.import_module("jax"), importlib.import_module("jax.numpy")

    def put(self, array: Any) -> Any:
        return self.jax.device_put(array)

    def wait(self, arrays: Sequence[Any]) -> None:
        self.jax.block_until_ready(arrays)

    def prepare(self, function: Function) -> Function:
        return self.jax.jit(function)


class TorchNames:
    """PyTorch's functions, where NumPy's of the same name give the same results."""

    def __init__(self, torch: Any) -> None:
        self.__dict__.update(vars(torch), max=torch.amax, sort=lambda x, axis: torch.sort(x, dim=axis).values)


class PyTorch(NumPy):
    name = "PyTorch"

    def __init__(self) -> None:
        self.torch = importlib.import_module("torch")
        self.xp, self.has_gpu = TorchNames(self.torch), self.torch.cuda.is_available()

    def put(self, array: Any) -> Any:
        return self.torch.tensor(array, device="cuda" if self.has_gpu else "cpu")

    def get(self, array: Any) -> Any:
        return array.numpy(force=True)

    def wait(self, arrays: Sequence[Any]) -> None:
        if self.has_gpu:
            self.torch.cuda.synchronize()

    def free_spare_memory(self) -> None:
        self.torch.cuda.empty_cache()


class CompiledPyTorch(PyTorch):
    name = "torch.compile"

    def prepare(self, function: Function) -> Function:
        # Or it would take a new shape for a varying one, and compile slower code.
        self.torch.compiler.reset()
        return self.torch.compile(function, fullgraph=True)


PEERS = {"numpy": NumPy, "cupy": CuPy, "jax": Jax, "torch": PyTorch, "torch.compile": CompiledPyTorch}

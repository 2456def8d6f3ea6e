"""A model's dense layers, which take most of its time: exactly in numpy, or in 8-bit integers with onnxruntime."""

import os
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
Dense = Callable[[Array], Array]

OUTLIERS = 16  # of a layer's inputs, which are multiplied as floats
FINE = 256  # their weights are kept in 16 bits, so this many times as finely as the others


def exact_dense(weight: Array, bias: Array) -> Dense:
    """A dense layer in 32-bit floats."""

    def multiply(x: Array) -> Array:
        y = x @ weight.T
        y += bias
        return y

    return multiply


def quick_dense(weight: Array, bias: Array) -> Dense:
    """A close approximation that is several times as fast. Where onnxruntime is not installed, it is exact."""
    if _onnxruntime() is None:
        return exact_dense(weight, bias)
    scales = np.maximum(np.maximum(weight.max(axis=1), -weight.min(axis=1)), 1e-12) / 127
    fine = np.ascontiguousarray((weight * (FINE / scales[:, None])).astype(np.int16).T)
    product = _integer_product(((fine + FINE // 2) // FINE).astype(np.int8), scales, bias, _sums_overflow())

    def multiply(x: Array) -> Array:
        # A few inputs are tens of times as large as the rest. Rounded on one scale with those, the rest would lose
        # their digits, and the reader's margins would move by whole logits. This is the method of "LLM.int8()".
        largest = np.argpartition(np.maximum(x.max(axis=0), -x.min(axis=0)), -OUTLIERS)[-OUTLIERS:]
        outliers = x[:, largest]
        x[:, largest] = 0
        y = product(x)
        x[:, largest] = outliers
        y += outliers @ (fine[largest] * (scales / FINE))
        return y

    return multiply


@cache
def _onnxruntime() -> Any:
    """The module, or None. It has no release for some systems."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read once, as it is imported
    try:
        import onnxruntime
    except ImportError:
        return None
    onnxruntime.disable_telemetry_events()  # in case the user's code imported it first
    return onnxruntime


@cache
def _sums_overflow() -> bool:
    """Whether this processor cuts off the sum of two large signed products, as those without VNNI do."""
    ones = np.ones(64, np.float32)
    product = _integer_product(np.full((64, 64), 127, np.int8), ones, 0 * ones, unsigned=False)
    return not np.allclose(product(np.ones((8, 64), np.float32)), 64 * 127, rtol=0.01)


def _integer_product(integers: NDArray[np.int8], scales: Array, bias: Array, unsigned: bool) -> Dense:
    """`x @ (integers * scales) + bias`, with `x` rounded to 8 bits. Unsigned products are safe, but half as fast."""
    runtime = _onnxruntime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1  # or each layer would keep a pool of threads
    options.enable_cpu_mem_arena = False  # and the memory of its largest product
    options.add_session_config_entry("session.x64quantprecision", str(int(unsigned)))
    model = _product_model(integers, scales, bias)
    session = runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return lambda x: session.run(None, {"x": x})[0]


def _product_model(integers: NDArray[np.int8], scales: Array, bias: Array) -> bytes:
    """An ONNX model whose one step is that product.

    The numbers are those of the fields in `onnx.proto`. The package `onnx` would write this too, but it needs a newer
    protobuf than Colab's other packages allow.
    """
    types = {"float32": 1, "int8": 3}

    def constant(name: str, array: NDArray[np.generic]) -> bytes:
        sizes = [(1, size) for size in array.shape]
        return _message(*sizes, (2, types[array.dtype.name]), (8, name), (9, array.tobytes()))

    def variable(name: str) -> bytes:
        return _message((1, name), (2, _message((1, _message((1, types["float32"]))))))

    inputs = [(1, name) for name in ("x", "integers", "scales", "", "bias")]  # the blank is for a zero point
    step = _message(*inputs, (2, "y"), (4, "DynamicQuantizeMatMul"), (7, "com.microsoft"))
    constants = [(5, constant("integers", integers)), (5, constant("scales", scales)), (5, constant("bias", bias))]
    graph = _message((1, step), (2, "dense"), *constants, (11, variable("x")), (12, variable("y")))
    operator_sets = [(8, _message((1, domain), (2, version))) for domain, version in (("", 17), ("com.microsoft", 1))]
    return _message((1, 8), (7, graph), *operator_sets)


def _message(*fields: tuple[int, int | str | bytes]) -> bytes:
    """A message of Protocol Buffers, from its fields' numbers and values."""
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
        else:
            data = value.encode() if isinstance(value, str) else value
            parts += [_varint(number << 3 | 2), _varint(len(data)), data]
    return b"".join(parts)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)

"""An encoder's layers as an ONNX Runtime graph, in 32 or 8 bits.

The graph is written directly rather than exported. That takes about a second, uses the runtime's fused
kernels, and lets the last layer run at the two positions that the classifier reads and nowhere else.
"""

from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from shouldknow.ls_backend.models.neural.layers import Affine, EncoderLayers, Layer

_FUSED = "com.microsoft"
# Without VNNI, x86 adds pairs of byte products in 16 bits, and weights of a full byte overflow that.
_LARGEST_WEIGHT = 63
# The byte that stands for zero, and the least size to scale by. GELU never falls below -0.17.
_SYMMETRIC = 128, 1e-20
_AFTER_GELU = 16, 2.6


def compile_stack(stack: EncoderLayers, *, quantise: bool) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """Return a function from the first states of equally long rows to their last states at the anchors."""
    graph = _Graph(quantise)
    states = graph.input("states", TensorProto.FLOAT, ["rows", "pieces", len(stack.layers[0].output_norm.bias)])
    graph.input("anchors", TensorProto.INT64, ["rows", 2, 1])
    for layer in stack.layers:
        states = _layer(graph, stack, layer, states)
    session = graph.session(states)
    return lambda states, anchors: session.run(None, {"states": states, "anchors": anchors[:, :, None]})[0]


def compile_product(linear: Affine) -> Callable[[np.ndarray], np.ndarray]:
    """Return one linear layer as an 8-bit function."""
    graph = _Graph(quantise=True)
    states = graph.input("states", TensorProto.FLOAT, ["rows", "pieces", linear.weight.shape[1]])
    # A model has dozens of these, and an arena for each would keep its largest input for good.
    session = graph.session(graph.linear(states, linear), arena=False)
    return lambda states: session.run(None, {"states": np.ascontiguousarray(states)})[0]


def _layer(graph: "_Graph", stack: EncoderLayers, layer: Layer, states: str) -> str:
    def norm(change: str, residual: str, affine: Affine) -> str:
        total = graph.node("Add", change, residual)
        return graph.node("LayerNormalization", total, affine.weight, affine.bias, epsilon=stack.epsilon)

    if layer is stack.layers[-1]:
        keys, values = graph.linears(states, layer.key, layer.value)
        states = graph.node("GatherND", states, "anchors", batch_dims=1)
        queries = graph.linear(states, layer.query)
    else:
        queries, keys, values = graph.linears(states, layer.query, layer.key, layer.value)
    heard = graph.node("MultiHeadAttention", queries, keys, values, domain=_FUSED, num_heads=stack.heads)
    states = norm(graph.linear(heard, layer.mix), states, layer.attention_norm)
    wide = graph.node("Gelu", graph.linear(states, layer.widen), domain=_FUSED)
    return norm(graph.linear(wide, layer.narrow, after_gelu=True), states, layer.output_norm)


class _Graph:
    """Each method adds to the graph, and returns the name of what it added."""

    def __init__(self, quantise: bool) -> None:
        self._quantise = quantise
        self._inputs: list[Any] = []
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._names = (f"v{number}" for number in count())

    def input(self, name: str, kind: int, shape: list[str | int]) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def node(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [self._constant(value) if isinstance(value, np.ndarray) else value for value in inputs]
        output = next(self._names)
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def linear(self, states: str, linear: Affine, *, after_gelu: bool = False) -> str:
        if not self._quantise:
            return self.node("Add", self.node("MatMul", states, linear.weight.T), linear.bias)
        # Each piece gets a scale of its own. That halves the error of the usual one scale for a whole
        # batch, and a row's answer no longer depends on the rows beside it.
        zero, least = _AFTER_GELU if after_gelu else _SYMMETRIC
        sizes = states if after_gelu else self.node("Abs", states)
        size = self.node("Max", self.node("ReduceMax", sizes, np.array([2])), np.array(least, np.float32))
        step, origin = np.array(1 / (255 - zero), np.float32), np.array(zero, np.uint8)
        small = self.node("QuantizeLinear", self.node("Div", states, size), step, origin)
        scales = np.maximum(np.abs(linear.weight).max(axis=1), 1e-12) / _LARGEST_WEIGHT
        weights = np.rint(linear.weight.T / scales).astype(np.int8)
        product = self.node("MatMulIntegerToFloat", small, weights, step, scales, origin, domain=_FUSED)
        return self.node("Add", self.node("Mul", product, size), linear.bias)

    def linears(self, states: str, *parts: Affine) -> list[str]:
        """Several layers of one width on the same input, as one product."""
        source, outputs = self.linear(states, Affine.joined(*parts)), [next(self._names) for _ in parts]
        self._nodes.append(helper.make_node("Split", [source], outputs, axis=2, num_outputs=len(parts)))
        return outputs

    def session(self, output: str, *, arena: bool = True) -> Any:
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "encoder", self._inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid(_FUSED, 1)]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # Shapes change with every sentence, so a plan of the memory for one would seldom be used again.
        options.enable_mem_pattern = False
        options.enable_cpu_mem_arena = arena
        return onnxruntime.InferenceSession(
            helper.make_model(graph, ir_version=9, opset_imports=opsets).SerializeToString(),
            options,
            providers=["CPUExecutionProvider"],
            # On x86 the fused kernel is slower than the two that it replaces.
            disabled_optimizers=["SkipLayerNormFusion"],
        )

    def _constant(self, value: np.ndarray) -> str:
        self._constants.append(numpy_helper.from_array(value, next(self._names)))
        return self._constants[-1].name

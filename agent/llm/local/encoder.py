"""Runs a BERT-like model from the Hugging Face Hub on the CPU, with ONNX Runtime.

The graph is built here from the published weights. That spares users PyTorch, which is several
gigabytes, and the table of words, which is most of the file, is never read whole.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

Floats = NDArray[np.float32]

_FUSED = "com.microsoft"  # the domain of ONNX Runtime's own operators
# Weights are rounded to seven bits. With eight, sums overflow on processors without VNNI.
_LARGEST_WEIGHT = 63


class Encoder:
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_text("utf-8"))
        is_roberta = config["model_type"] == "xlm-roberta"
        self._file = safe_open(folder / "model.safetensors", "numpy")
        self._prefix = "roberta." if is_roberta else ""
        self._words = self._file.get_slice(f"{self._prefix}embeddings.word_embeddings.weight")
        # RoBERTa counts positions from 2.
        positions = self._weight("embeddings.position_embeddings.weight")[2 * is_roberta :]
        self._positions = positions + self._weight("embeddings.token_type_embeddings.weight")[0]

        graph = _Graph(self._weight, config["num_attention_heads"], config["layer_norm_eps"])
        states = graph.normalise("embeddings.LayerNorm", "tokens")
        for number in range(config["num_hidden_layers"]):
            states = graph.layer(f"encoder.layer.{number}", states)
        self._session = graph.session(states)

    def states(self, tokens: list[int]) -> Floats:
        """One row for each token."""
        embedded = np.stack([self._words[token] for token in tokens])
        embedded += self._positions[: len(tokens)]
        rows: Floats = self._session.run(None, {"tokens": embedded[None]})[0][0]
        return rows

    def dense(self, name: str, row: Floats) -> Floats:
        """Through one of the layers that sit on top of the encoder."""
        weight, bias = (self._file.get_tensor(f"{name}.{part}") for part in ("weight", "bias"))
        result: Floats = weight @ row + bias
        return result

    def _weight(self, name: str) -> Floats:
        weight: Floats = self._file.get_tensor(self._prefix + name)
        return weight


@dataclass(slots=True)
class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    weight: Callable[[str], Floats]
    heads: int
    epsilon: float
    nodes: list[NodeProto] = field(default_factory=list)
    constants: list[TensorProto] = field(default_factory=list)

    def layer(self, name: str, states: str) -> str:
        parts = ("query", "key", "value")
        projected = [self.dense(f"{name}.attention.self.{part}", states) for part in parts]
        attended = self._add("MultiHeadAttention", projected, _FUSED, num_heads=self.heads)
        states = self._output(f"{name}.attention.output", attended, states)
        widened = self._add("Gelu", [self.dense(f"{name}.intermediate.dense", states)], _FUSED)
        return self._output(f"{name}.output", widened, states)

    def dense(self, name: str, states: str) -> str:
        weight = self.weight(f"{name}.weight").T
        scale = np.abs(weight).max(axis=0) / _LARGEST_WEIGHT
        rounded = np.round(weight / scale).astype(np.int8)
        zero = np.zeros(len(scale), np.int8)
        constants = map(self._constant, (rounded, scale, zero, self.weight(f"{name}.bias")))
        return self._add("DynamicQuantizeMatMul", [states, *constants], _FUSED)

    def normalise(self, name: str, states: str) -> str:
        constants = (self._constant(self.weight(f"{name}.{part}")) for part in ("weight", "bias"))
        return self._add("LayerNormalization", [states, *constants], epsilon=self.epsilon)

    def session(self, result: str) -> onnxruntime.InferenceSession:
        ends = (
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "length", "width"])]
            for name in ("tokens", result)
        )
        model = helper.make_model(
            helper.make_graph(self.nodes, "encoder", *ends, self.constants),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
            ir_version=8,
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # texts run side by side instead, which wastes less
        return onnxruntime.InferenceSession(model.SerializeToString(), options)

    def _output(self, name: str, states: str, before: str) -> str:
        total = self._add("Add", [self.dense(f"{name}.dense", states), before])
        return self.normalise(f"{name}.LayerNorm", total)

    def _constant(self, value: NDArray[np.float32 | np.int8]) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(value, name))
        return name

    def _add(self, operator: str, inputs: list[str], domain: str = "", **attributes: float) -> str:
        result = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [result], domain=domain, **attributes))
        return result

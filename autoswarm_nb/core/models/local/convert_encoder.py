"""Turn the published weights of a BERT sentence encoder into one ONNX file that holds its tokenizer too."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

_FUSED = "com.microsoft"
"""The domain of ONNX Runtime's own operators, each of which does several steps of a transformer in one pass."""


def convert_encoder(folder: Path, target: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    graph = _Graph(folder / "model.safetensors", config)
    hidden = graph.embeddings()
    for number in range(config["num_hidden_layers"]):
        hidden = graph.layer(f"encoder.layer.{number}", hidden)
    mean = graph.add("ReduceMean", hidden, axes=[1], keepdims=0)
    inputs = [
        helper.make_tensor_value_info("tokens", TensorProto.INT64, ["texts", "length"]),
        helper.make_tensor_value_info("positions", TensorProto.INT64, ["length"]),
    ]
    output = helper.make_tensor_value_info(mean, TensorProto.FLOAT, ["texts", config["hidden_size"]])
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
        ir_version=8,
    )
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes()) | {"padding": None, "truncation": None}
    helper.set_model_props(model, {"tokenizer": json.dumps(tokenizer, ensure_ascii=False)})
    onnx.save(model, target)


class _Graph:
    def __init__(self, weights: Path, config: dict[str, Any]) -> None:
        self._tensors = gguf.SafetensorsLocal(weights).tensors
        self._heads, self._epsilon = config["num_attention_heads"], config["layer_norm_eps"]
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Add one step, whose inputs are arrays or the names of earlier results. Returns the name of its result."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        result = f"step_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def embeddings(self) -> str:
        # The table of words is most of the file, and loses nothing that matters at half the precision.
        table = self._read("embeddings.word_embeddings.weight").astype(np.float16)
        words = self.add("Cast", self.add("Gather", table, "tokens"), to=TensorProto.FLOAT)
        first_segment = self._read("embeddings.token_type_embeddings.weight")[0]
        places = self.add("Gather", self._read("embeddings.position_embeddings.weight") + first_segment, "positions")
        scale, shift = self._weight_and_bias("embeddings.LayerNorm")
        return self.add("LayerNormalization", self.add("Add", words, places), scale, shift, epsilon=self._epsilon)

    def layer(self, name: str, hidden: str) -> str:
        parts = [self._weight_and_bias(f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        weights, biases = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        attended = self.add("Attention", hidden, weights.T, biases, num_heads=self._heads, domain=_FUSED)
        hidden = self._output(f"{name}.attention.output", attended, hidden)
        weight, bias = self._weight_and_bias(f"{name}.intermediate.dense")
        widened = self.add("BiasGelu", self.add("MatMul", hidden, weight.T), bias, domain=_FUSED)
        return self._output(f"{name}.output", widened, hidden)

    def _output(self, name: str, values: str, residual: str) -> str:
        weight, bias = self._weight_and_bias(f"{name}.dense")
        scale, shift = self._weight_and_bias(f"{name}.LayerNorm")
        inputs = (self.add("MatMul", values, weight.T), residual, scale, shift, bias)
        return self.add("SkipLayerNormalization", *inputs, epsilon=self._epsilon, domain=_FUSED)

    def _weight_and_bias(self, name: str) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return self._read(f"{name}.weight"), self._read(f"{name}.bias")

    def _read(self, name: str) -> NDArray[np.float32]:
        tensor = self._tensors[name]
        if tensor.dtype != "F32":
            raise ValueError(f"unexpected tensor {name} of type {tensor.dtype}")
        return np.asarray(tensor.mmap_bytes().view(np.float32).reshape(tensor.shape))

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return name

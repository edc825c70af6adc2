"""The small models that turn a text into a vector of its meaning, run by ONNX Runtime."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from .catalog import Published, models_dir
from .machine import usable_cores

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

DIMENSIONS = 384
MOST_TOKENS = 256
"""How much of a text is read: about 190 words of English."""
_MOST_CHARS = 16 * MOST_TOKENS
_TOKENS_AT_ONCE = 1024


@dataclass(frozen=True, slots=True)
class Encoder(Published):
    @property
    def path(self) -> Path:
        return models_dir() / f"{self.name}.v1.onnx"


ENGLISH = Encoder(
    name="all-MiniLM-L6-v2",
    repo="sentence-transformers/all-MiniLM-L6-v2",
    revision="1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    precision="F32",
    download_bytes=90_868_376,
    file_bytes=67_000_000,
)
MULTILINGUAL = Encoder(
    name="paraphrase-multilingual-MiniLM-L12-v2",
    repo="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    precision="F32",
    download_bytes=470_641_600,
    file_bytes=287_000_000,
)
ENCODERS = {encoder.name: encoder for encoder in (ENGLISH, MULTILINGUAL)}


class LoadedEncoder:
    def __init__(self, path: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = usable_cores()
        # Threads that spin while they wait would take the cores from an embedded language model.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_str(self._session.get_modelmeta().custom_metadata_map["tokenizer"])

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A row for each text. Texts of one length go together, so that no time is spent on padding."""
        import numpy as np

        tokens = [self._tokens(text) for text in texts]
        by_length = defaultdict(list)
        for position, ids in enumerate(tokens):
            by_length[len(ids)].append(position)
        vectors = np.empty((len(texts), DIMENSIONS), np.float32)
        for length, positions in by_length.items():
            step = _TOKENS_AT_ONCE // length
            for start in range(0, len(positions), step):
                batch = positions[start : start + step]
                inputs = {"tokens": np.array([tokens[at] for at in batch]), "positions": np.arange(length)}
                vectors[batch] = self._session.run(None, inputs)[0]
        return vectors

    def _tokens(self, text: str) -> list[int]:
        # The tokenizer refuses half of an emoji, which text cut at a fixed length can end with.
        ids: list[int] = self._tokenizer.encode(text[:_MOST_CHARS].encode(errors="replace").decode()).ids
        return ids if len(ids) <= MOST_TOKENS else [*ids[: MOST_TOKENS - 1], ids[-1]]

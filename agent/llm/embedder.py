from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agent.llm.endpoint import Endpoint
from agent.llm.errors import ModelFailed


@dataclass(frozen=True, slots=True)
class Embedder:
    endpoint: Endpoint
    model: str

    async def embed(self, texts: Sequence[str], seconds: float) -> NDArray[np.float32]:
        """One row of unit length for each text."""
        answer = await self.endpoint.request(
            # The SDK's default is base64, which not every provider has.
            lambda: self.endpoint.client.embeddings.with_raw_response.create(
                model=self.model, input=list(texts), encoding_format="float"
            ),
            seconds,
        )
        try:
            items = sorted(answer["data"], key=lambda item: item.get("index", 0))
            vectors = np.array([item["embedding"] for item in items], dtype=np.float32)
            lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        except (AttributeError, KeyError, TypeError, ValueError):
            raise ModelFailed("the answer holds no embeddings") from None
        if len(vectors) != len(texts) or not (np.isfinite(lengths) & (lengths > 0)).all():
            raise ModelFailed("the answer does not hold one embedding for each text")
        unit: NDArray[np.float32] = vectors / lengths
        return unit

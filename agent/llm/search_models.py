"""The two kinds of model that help search. Each runs at an endpoint, or in this process."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray


class Embeds(Protocol):
    @property
    def model(self) -> str: ...

    async def embed(self, texts: Sequence[str], seconds: float) -> NDArray[np.float32]:
        """One row of unit length for each text. Raises ModelFailed."""

    async def embed_cutting(self, texts: Sequence[str], seconds: float) -> NDArray[np.float32]:
        """Like `embed`, but a text over the model's limit gets the vector of its beginning."""


class Reranks(Protocol):
    @property
    def model(self) -> str: ...

    async def rerank(self, question: str, texts: Sequence[str], seconds: float) -> list[float]:
        """How well each text answers the question, as log-odds. Raises ModelFailed."""

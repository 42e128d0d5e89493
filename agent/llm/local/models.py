"""A multilingual embedding model and a reranker, downloaded once from the Hugging Face Hub."""

import asyncio
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import CompiledTokenizer, Tokenizer, Truncation

from agent.llm.errors import Busy
from agent.llm.local.encoder import Encoder, Floats
from db.core.errors import SetupError

# Each at a fixed commit, since stored vectors and the measured figures belong to those weights.
_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
_COMMITS = {
    _EMBEDDER: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    _RERANKER: "1427fd652930e4ba29e8149678df786c240d8825",
}
_FILES = ("config.json", "model.safetensors", "tokenizer.json")
_MOST_TOKENS_EMBEDDED = 128  # what that model was trained on
_MOST_TOKENS_RERANKED = 256
_MOST_THREADS = 4


@dataclass(frozen=True, slots=True)
class LocalModel:
    model: str
    encoder: Encoder
    tokenizer: CompiledTokenizer
    threads: ThreadPoolExecutor

    def _states(self, text: str | tuple[str, str], most_tokens: int) -> Floats:
        encoded = self.tokenizer.encode(text, padding=None, truncation=Truncation(most_tokens))
        return self.encoder.states(list(encoded.ids))

    async def _each(
        self, work: Callable[[str], Floats], texts: Sequence[str], seconds: float
    ) -> Floats:
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(seconds):
                running = (loop.run_in_executor(self.threads, work, text) for text in texts)
                return np.stack(await asyncio.gather(*running))
        except TimeoutError:
            raise Busy(f"the processor did not get to it in {seconds:g} s") from None


class LocalEmbedder(LocalModel):
    async def embed(self, texts: Sequence[str], seconds: float) -> Floats:
        return await self._each(self._vector, texts, seconds)

    embed_cutting = embed

    def _vector(self, text: str) -> Floats:
        mean = self._states(text, _MOST_TOKENS_EMBEDDED).mean(axis=0)
        unit: Floats = mean / np.linalg.norm(mean)
        return unit


class LocalReranker(LocalModel):
    async def rerank(self, question: str, texts: Sequence[str], seconds: float) -> list[float]:
        def score(text: str) -> Floats:
            first = self._states((question, text), _MOST_TOKENS_RERANKED)[0]
            hidden = np.tanh(self.encoder.dense("classifier.dense", first))
            return self.encoder.dense("classifier.out_proj", hidden)

        return [float(each) for (each,) in await self._each(score, texts, seconds)]


_loading = threading.Lock()


def load() -> tuple[LocalEmbedder, LocalReranker]:
    """It blocks for a second or two, and the first time for the download."""
    with _loading:
        embedder, reranker, tokenizer = _weights()
    threads = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS), "local-model")
    return (
        LocalEmbedder(f"local:{_EMBEDDER}", embedder, tokenizer, threads),
        LocalReranker(f"local:{_RERANKER}", reranker, tokenizer, threads),
    )


@cache
def _weights() -> tuple[Encoder, Encoder, CompiledTokenizer]:
    """Once in a process, however many companies it serves."""
    embedder, reranker = _folder_of(_EMBEDDER), _folder_of(_RERANKER)
    # Both have XLM-RoBERTa's vocabulary, which is too large to hold twice.
    tokenizer = Tokenizer.from_file(str(reranker / "tokenizer.json")).compile()
    return Encoder(embedder), Encoder(reranker), tokenizer


def _folder_of(model: str) -> Path:
    try:
        # Given a commit, this asks the Hub only for a file that is not on the disk yet.
        paths = [hf_hub_download(model, name, revision=_COMMITS[model]) for name in _FILES]
    except OSError as error:
        raise SetupError(
            f"Cannot download {model} ({type(error).__name__}). Point HF_ENDPOINT at a mirror of"
            " the Hugging Face Hub, or set LOCAL_MODELS=false."
        ) from error
    return Path(paths[0]).parent

"""Serves two small real models behind OpenAI's API, on loopback, for measuring.

    pip install sentence-transformers fastapi uvicorn    # in an environment of its own
    python tests/measure/local_models.py 8901

The model named in a request is downloaded from the Hugging Face Hub the first time.
"""

import sys
from functools import cache
from threading import Lock

import uvicorn
from fastapi import FastAPI
from sentence_transformers import SentenceTransformer
from transformers import pipeline

app = FastAPI()
one_at_a_time = Lock()
embedder = cache(SentenceTransformer)
writer = cache(lambda name: pipeline("text-generation", name))


@app.post("/v1/embeddings")
def embeddings(request: dict):
    with one_at_a_time:
        vectors = embedder(request["model"]).encode(request["input"])
    return {"data": [{"index": n, "embedding": each.tolist()} for n, each in enumerate(vectors)]}


@app.post("/v1/chat/completions")
def chat(request: dict):
    with one_at_a_time:
        written = writer(request["model"])(request["messages"], max_new_tokens=60, do_sample=False)
    message = written[0]["generated_text"][-1]
    # Always "stop", so that the guardrails get to see whatever it wrote.
    return {"choices": [{"message": message, "finish_reason": "stop"}]}


if __name__ == "__main__":
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="warning")

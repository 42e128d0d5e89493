"""A stand-in for an OpenAI-compatible provider. It refuses the requests that real ones refuse."""

import asyncio
import base64
import json
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse

from bot.runtime.server import address_of, listen, serving


def says(content, finish_reason="stop", usage=None, **message):
    choice = {
        "message": {"role": "assistant", "content": content, **message},
        "finish_reason": finish_reason,
    }
    return {"choices": [choice], "usage": usage}


def calls(name, arguments="{}", call_id="lookup:0", **message):
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
    return says(None, "tool_calls", tool_calls=[call], **message)


def reads(*requests, language="zh"):
    """A reading. Each request quotes the whole message, unless it gives its own `words`."""

    def reading(request):
        quoting = [{"words": shown_in(request)["message"]} | each for each in requests]
        return says(json.dumps({"language": language, "requests": quoting}, ensure_ascii=False))

    return reading


def finds(*unsupported):
    """The verdict on a draft."""
    return says(json.dumps({"unsupported": unsupported, "responds": True}))


A_QUESTION = reads({"kind": "question", "category": "billing"})
A_DEMAND = reads({"kind": "refund"})
NO_FAULT = finds()


def shown_in(request):
    return json.loads(request["messages"][1]["content"])


def pictures_in(request):
    """Their data URLs."""
    lists = (each["content"] for each in request["messages"] if isinstance(each["content"], list))
    return [part["image_url"]["url"] for parts in lists for part in parts if "image_url" in part]


def purpose_of(request):
    """By what the model is shown, and not by how it is instructed."""
    if pictures_in(request):
        return "picture"
    shown = shown_in(request)
    return "check" if "draft" in shown else "write" if "write_in" in shown else "read"


def fails(status, **error):
    return JSONResponse({"error": error}, status)


def trickles(request):
    async def blank_lines():
        for _ in range(40):
            yield b"\n"
            await asyncio.sleep(0.05)

    return StreamingResponse(blank_lines(), media_type="application/json")


@dataclass
class ModelServer:
    url: str
    script: list = field(
        default_factory=list
    )  # answers, or functions of the request; the last repeats
    besides: dict = field(default_factory=dict)  # answers by purpose, outside the script
    requests: list = field(default_factory=list)
    refused: list = field(default_factory=list)
    thinks: bool = False  # and so wants its reasoning back
    signs: bool = False  # and so wants a signature on each tool call
    seeing: tuple = ("eyes",)  # the models that take pictures
    embed: object = None  # of a text; None for one that the content filter refuses
    score: object = None  # of a query and a text

    def will(self, *script):
        self.script, self.requests, self.besides = list(script), [], {}

    def will_write(self, *script, reading=A_QUESTION, verdict=NO_FAULT):
        """The script is for the calls that write a reply."""
        self.will(*script)
        self.besides = {"read": reading, "check": verdict}

    @property
    def purposes(self):
        return list(map(purpose_of, self.requests))

    @property
    def writing(self):
        return [each for each in self.requests if purpose_of(each) == "write"]

    @property
    def heard(self):
        return json.dumps(self.requests, ensure_ascii=False)

    async def chat(self, request: Request):
        body = await request.json()
        if fault := self.fault_in(body):
            self.refused.append(fault)
            return fails(400, message=fault)
        self.requests.append(body)
        answer = self.besides and self.besides.get(purpose_of(body))
        answer = answer or (self.script.pop(0) if len(self.script) > 1 else self.script[0])
        answer = answer if isinstance(answer, dict | Response) else answer(body)
        answer = await answer if asyncio.iscoroutine(answer) else answer
        return (
            answer
            if isinstance(answer, Response)
            else Response(json.dumps(answer), media_type="application/json")
        )

    async def embeddings(self, request: Request):
        body = await request.json()
        self.requests.append(body)
        if self.embed is None:
            return fails(503)
        if len(body["input"]) > 10 or body["encoding_format"] != "float":
            return fails(400, message="at most 10 texts, as floats")
        if any(self.embed(text) is None for text in body["input"]):
            return fails(400, code="data_inspection_failed")
        return {
            "data": [
                {"index": n, "embedding": self.embed(text)} for n, text in enumerate(body["input"])
            ]
        }

    async def rerank(self, request: Request):
        """At /rerank as most have it, and at any other path as DashScope's own."""
        body, is_usual = await request.json(), request.url.path == "/v1/rerank"
        self.requests.append(body)
        if self.score is None:
            return fails(503)
        asked = body if is_usual else body["input"]
        results = [
            {"index": n, "relevance_score": self.score(asked["query"], text)}
            for n, text in enumerate(asked["documents"])
        ]
        found = {"results": sorted(results, key=lambda each: -each["relevance_score"])}
        return found if is_usual else {"output": found}

    def fault_in(self, body):
        if unsupported := {"temperature", "tool_choice", "response_format"} & set(body):
            return f"{unsupported} is not supported"
        for url in pictures_in(body):
            kind, _, encoded = url.partition(";base64,")
            first_bytes = {"data:image/png": b"\x89PNG", "data:image/jpeg": b"\xff\xd8"}.get(kind)
            if body["model"] not in self.seeing:
                return f"{url[:200]}: {body['model']} is not a multimodal model"
            if not (first_bytes and base64.b64decode(encoded).startswith(first_bytes)):
                return "The image format is illegal and cannot be opened"
        made = [call for message in body["messages"] for call in message.get("tool_calls", [])]
        ids = [call["id"] for call in made]
        answered = [each["tool_call_id"] for each in body["messages"] if each["role"] == "tool"]
        if ids != answered or len(set(ids)) != len(ids) or not all(ids):
            return "each tool call needs its own id and one result"
        for call in made:
            try:
                json.loads(call["function"]["arguments"])
            except (TypeError, ValueError):
                return "arguments must be JSON"
        if self.signs and not all("extra_content" in call for call in made):
            return "Function call is missing a thought_signature"
        with_calls = [each for each in body["messages"] if "tool_calls" in each]
        if self.thinks and not all("reasoning_content" in each for each in with_calls):
            return "The reasoning_content in the thinking mode must be passed back"
        return None


@asynccontextmanager
async def running_model():
    with listen() as listener:
        server, app = ModelServer(f"{address_of(listener)}/v1"), FastAPI()
        app.post("/v1/chat/completions")(server.chat)
        app.post("/v1/embeddings")(server.embeddings)
        app.post("/v1/rerank")(server.rerank)
        app.post("/v1/services/rerank/text-rerank/text-rerank")(server.rerank)
        async with serving(app, listener):
            yield server

"""A proxy with nothing behind it accepts a connection and resets it. The product runs on uvloop."""

import socket
import struct
import threading
from contextlib import contextmanager, suppress

import pytest
import uvloop

from agent.llm.endpoint import Endpoint
from agent.llm.errors import Down
from bot.clients.errors import CallFailed
from bot.clients.http import Http


@contextmanager
def resetting():
    def serve():
        with suppress(OSError):
            while True:
                with listener.accept()[0] as peer:
                    peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


async def call_a_service(url):
    http = Http()
    with pytest.raises(CallFailed, match="The service"):
        await http.call("The service", "GET", url)
    await http.aclose()


async def call_a_model(url):
    endpoint = Endpoint(url, None)
    async with endpoint.client:
        with pytest.raises(Down, match="unreachable"):
            await endpoint.request(lambda: endpoint.complete(model="main", messages=[]), 30)


@pytest.mark.parametrize("call", [call_a_service, call_a_model])
def test_it_is_a_network_fault_whenever_the_reset_comes(call):
    with resetting() as url:
        for _ in range(50):
            uvloop.run(call(url))

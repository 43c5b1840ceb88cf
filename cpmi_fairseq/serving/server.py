"""Listening, and running uvicorn beside the models."""

import socket
from concurrent.futures import ThreadPoolExecutor

import uvicorn

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.serving.access import Access
from cpmi_fairseq.serving.app import make_app
from cpmi_fairseq.serving.batcher import Batcher
from cpmi_fairseq.serving.models import Models


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # The second is for a name that cannot be encoded.
        cause = getattr(error, "strerror", None) or str(error)
        raise CpmiError(f"cannot listen on {host}, port {port}: {cause.split(' (')[0]}") from None
    # asyncio sets this only on sockets of its own. Without it a short answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class Server(uvicorn.Server):
    def __init__(self, models: Models, batcher: Batcher, access: Access) -> None:
        # No `limit_concurrency`: NeMo would take its 503 for a pass.
        config = uvicorn.Config(
            make_app(models, batcher, access),
            interface="asgi3",
            lifespan="off",
            ws="none",
            access_log=False,
            log_config=None,
            log_level="warning",
        )
        super().__init__(config)
        self._batcher = batcher

    def serve_on(self, listener: socket.socket) -> None:
        """Returns once `should_exit` is set and the open requests are answered.

        The models run on the calling thread, which should be the one that loaded them: torch
        keeps a pool of threads for each thread that calls it.
        """
        with ThreadPoolExecutor(1, "http") as pool:
            answering = pool.submit(self.run, [listener])
            answering.add_done_callback(lambda _: self._batcher.close())
            try:
                self._batcher.run()
            except BaseException:
                self.should_exit = self.force_exit = True  # No request would ever be answered.
                raise
            answering.result()

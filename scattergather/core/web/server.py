"""The uvicorn server of one web process."""

import asyncio
import socket

import uvicorn

SHUTDOWN_GRACE_SECONDS = 1


class Server(uvicorn.Server):
    """Ends event streams at shutdown by disconnecting them, which Django handles without an error.

    uvicorn's own `timeout_graceful_shutdown` cancels their tasks and logs a traceback for each.
    """

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().call_later(SHUTDOWN_GRACE_SECONDS, self._abort_connections)
        await super().shutdown(sockets)

    def _abort_connections(self) -> None:
        for connection in list(self.server_state.connections):
            connection.transport.abort()


def run_server(application_path: str, host: str, port: int) -> None:
    """Serve the ASGI application at the import path `application_path` until SIGINT or SIGTERM."""
    config = uvicorn.Config(
        application_path,
        host=host,
        port=port,
        lifespan="off",
        log_config=None,
        access_log=False,  # Sign-in links are secrets.
        server_header=False,
    )
    Server(config).run()

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.exceptions import InvalidState


class WebSocketProtocol(WebSocketsSansIOProtocol):
    def shutdown(self) -> None:
        """Uvicorn's raises for a socket that the client is just closing, which would cut the server's stop short."""
        try:
            super().shutdown()
        except InvalidState:
            self.transport.close()

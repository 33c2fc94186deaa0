"""Who may talk to the server, and how much they may send."""

import hmac
from dataclasses import dataclass
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse, RedirectResponse, Response
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = ("127.0.0.1", "localhost", "::1")
TOKEN_COOKIE = "comparand_token"
MOST_UPLOAD_BYTES = 200_000_000
MOST_REQUEST_BYTES = 10_000_000
UPLOADS = ("/app/sales", "/app/homes")
HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Frame-Options": "DENY",
}


@dataclass
class Guard:
    app: ASGIApp
    token: str | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        limit, seen = MOST_UPLOAD_BYTES if scope["path"] in UPLOADS else MOST_REQUEST_BYTES, 0

        async def counted() -> Message:
            nonlocal seen
            message = await receive()
            if (seen := seen + len(message.get("body", b""))) > limit:
                raise HTTPException(413, _too_large(limit))
            return message

        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        await (self._answer(Request(scope), limit) or self.app)(scope, counted, marked)

    def _answer(self, request: Request, limit: int) -> Response | None:
        """A response for a request that must not reach the app."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        # Without a token, only this check stops a page whose own name resolves to this machine.
        if self.token is None and _hostname(host) not in LOOPBACK:
            return _refusal(403, "The Host header must name this machine.")
        if origin is not None and origin.partition("://")[2] != host:
            return _refusal(403, "The Origin header must be this server.")
        if self.token is not None:
            if request.url.path == "/" and self._is_token(request.query_params.get("token")):
                response = RedirectResponse("/", 303)
                response.set_cookie(TOKEN_COOKIE, self.token, httponly=True, samesite="lax")
                return response
            bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
            if not (self._is_token(bearer) or self._is_token(request.cookies.get(TOKEN_COOKIE))):
                return _refusal(
                    401, "Send the token as 'Authorization: Bearer TOKEN', or open /?token=TOKEN."
                )
        length = request.headers.get("content-length", "")
        return (
            _refusal(413, _too_large(limit)) if length.isdecimal() and int(length) > limit else None
        )

    def _is_token(self, given: str | None) -> bool:
        return hmac.compare_digest((given or "").encode(), (self.token or "").encode())


def _hostname(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None


def _too_large(limit: int) -> str:
    return f"The body is over the limit of {limit:,} bytes. The command line takes larger files."


def _refusal(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)

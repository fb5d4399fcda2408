"""pygls's protocol, fit for a server that runs all day."""

from __future__ import annotations

from typing import Any

from pygls.protocol import LanguageServerProtocol


class Protocol(LanguageServerProtocol):
    def _execute_handler(self, msg_id: Any, *arguments: Any, **options: Any) -> None:
        """pygls keeps a future for every notification, and so grows with every keystroke."""
        super()._execute_handler(msg_id, *arguments, **options)
        if future := self._request_futures.get(msg_id):
            future.add_done_callback(lambda _: self._request_futures.pop(msg_id, None))

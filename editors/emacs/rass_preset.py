"""Have rass merge the hovers and inlay hints of all servers. By default it asks only the first."""

from typing import Any

from rassumfrassum.frassum import LspLogic, PayloadItem, Server

HOVER, HINTS = "textDocument/hover", "textDocument/inlayHint"


class Merging(LspLogic):
    async def on_client_request(self, method: str, params: Any, servers: list[Server]) -> Any:
        if method in (HOVER, HINTS):
            return servers
        return await super().on_client_request(method, params, servers)

    def process_responses(self, method: str, items: list[PayloadItem]) -> tuple[Any, bool]:
        answers: list[Any] = [item.payload for item in items if item.payload and not item.is_error]
        if method == HINTS:
            return [hint for answer in answers for hint in answer], False
        if method == HOVER:
            return _joined(answers), False
        return super().process_responses(method, items)

    def get_aggregation_timeout_ms(self, method: str | None) -> int:
        """A server that missed the usual three seconds here would be ignored all session."""
        return 30_000 if method == "initialize" else super().get_aggregation_timeout_ms(method)


def logic_class() -> type[LspLogic]:
    return Merging


def _joined(hovers: list[Any]) -> Any:
    if len(hovers) < 2:
        return next(iter(hovers), None)
    text = "\n\n".join(hover["contents"]["value"] for hover in hovers)
    return {**hovers[0], "contents": {**hovers[0]["contents"], "value": text}}

"""Answer a request for code actions with those of every feature."""

from __future__ import annotations

from lsprotocol import types

from yalla_lsp.server.session import Session

_KINDS = [
    types.CodeActionKind.QuickFix,
    types.CodeActionKind.RefactorRewrite,
    types.CodeActionKind.RefactorInline,
    types.CodeActionKind.SourceFixAll,
]


def register(session: Session) -> None:
    options = types.CodeActionOptions(code_action_kinds=_KINDS)

    @session.feature(types.TEXT_DOCUMENT_CODE_ACTION, options)
    async def code_actions(parameters: types.CodeActionParams) -> list[types.CodeAction]:
        buffer = session.buffer(parameters.text_document.uri)
        offered = []
        for provider in session.action_providers:
            offered += await session.gather_from(provider, buffer, parameters)
        only = parameters.context.only
        return [a for a in offered if not only or any((a.kind or "").startswith(k) for k in only)]

"""Answer a request for code actions with those of every feature."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from lsprotocol import types

from yalla_lsp.server.positions import Buffer
from yalla_lsp.server.session import Session

_KINDS = [
    types.CodeActionKind.QuickFix,
    types.CodeActionKind.RefactorRewrite,
    types.CodeActionKind.RefactorInline,
    types.CodeActionKind.SourceFixAll,
]
# An editor asks by itself at each move of the cursor, and again when the diagnostics change.
_UNASKED_PATIENCE_SECONDS = 0.04
_APPLY_EDIT = "yalla.applyEdit"

_Answer = types.CodeAction | types.Command


def register(session: Session) -> None:
    options = types.CodeActionOptions(code_action_kinds=_KINDS)

    @session.feature(types.TEXT_DOCUMENT_CODE_ACTION, options)
    async def code_actions(parameters: types.CodeActionParams) -> Sequence[_Answer]:
        uri, only = parameters.text_document.uri, parameters.context.only
        buffer = session.buffer(uri)
        offered = await _gather(session, buffer, parameters)
        if session.is_outdated(uri, buffer):
            return []
        for action in offered:
            if action.edit and action.edit.changes:
                action.edit = session.workspace_edit(action.edit.changes)
        wanted = [a for a in offered if not only or (a.kind or "").startswith(tuple(only))]
        if session.supports("text_document.code_action.code_action_literal_support"):
            return wanted
        return [_as_command(action) for action in wanted if not action.disabled]

    @session.command(_APPLY_EDIT)
    async def apply_edit(label: str, edit: types.WorkspaceEdit) -> None:
        parameters = types.ApplyWorkspaceEditParams(label=label, edit=edit)
        await session.workspace_apply_edit_async(parameters)


def _as_command(action: types.CodeAction) -> types.Command:
    """For a client that takes nothing else."""
    arguments = [action.title, action.edit]
    return action.command or types.Command(
        title=action.title, command=_APPLY_EDIT, arguments=arguments
    )


async def _gather(
    session: Session, buffer: Buffer, parameters: types.CodeActionParams
) -> list[types.CodeAction]:
    """Only a user who has asked for the actions waits for those that need a parse."""
    is_unasked = parameters.context.trigger_kind == types.CodeActionTriggerKind.Automatic
    patience = _UNASKED_PATIENCE_SECONDS if is_unasked else None
    answers = await asyncio.gather(
        *(
            asyncio.wait_for(session.gather_from(provider, buffer, parameters), patience)
            for provider in session.action_providers
        ),
        return_exceptions=True,
    )
    return [action for answer in answers if isinstance(answer, list) for action in answer]

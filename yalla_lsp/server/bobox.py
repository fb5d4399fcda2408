"""The bobox features of the server."""

from yalla_lsp.server.session import Session


def register(session: Session) -> None:
    """Not offered yet."""

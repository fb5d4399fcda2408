"""The arguments of `yalla check`."""

from yalla_lsp.cli.parser import Commands


def register(commands: Commands) -> None:
    """Not offered yet."""

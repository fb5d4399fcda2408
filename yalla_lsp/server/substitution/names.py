"""The commands that the server offers, with the titles of their code actions."""

SUBSTITUTE = "yalla.substitute"
SUBSTITUTE_IN_SOURCE = "yalla.substituteInSource"
RESTORE = "yalla.restore"
SET_UP = "yalla.setUp"
UNDO_SETUP = "yalla.undoSetup"
SHOW_GENERATED = "yalla.showGenerated"
LIST_MARKS = "yalla.listMarks"

BUILD = "yalla.build"
"""The client's own, if it has the `build` extension. Its arguments are a command line."""

TITLES = {
    SUBSTITUTE: "Substitute this header",
    SUBSTITUTE_IN_SOURCE: "Substitute this header in the source",
    RESTORE: "Restore this header",
}

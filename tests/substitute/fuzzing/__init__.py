"""Random edits to random programs, each built by the launcher and by the plain compiler."""

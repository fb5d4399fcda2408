"""The user's build system: finding it, and putting the launcher into it."""

"""The ways to a file's object, fastest first. `choice` picks one. This is the launcher's path."""

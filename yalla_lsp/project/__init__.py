"""How a project is built: compile commands, toolchains and its cache folder."""

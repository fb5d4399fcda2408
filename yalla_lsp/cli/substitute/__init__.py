"""The commands for single files: `substitute`, `restore` and `status`."""

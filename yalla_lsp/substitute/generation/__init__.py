"""Make a file's snapshot. This runs in the background, or for `yalla substitute`."""

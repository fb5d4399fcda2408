"""libclang, in a worker process."""

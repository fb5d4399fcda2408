"""The user's compiler: which commands are safe to speed up, and how to run it for each step."""

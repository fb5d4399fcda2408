"""Inlining for the user's own code: a plan for a file, and the rewrite of one call.

Front ends use `actions` and `model`. The rest runs in the worker process.
"""

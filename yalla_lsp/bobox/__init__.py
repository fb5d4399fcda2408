"""Find the prefetches and yields that Bobox boxes lack.

Front ends use `check` and `report`. The other modules run in the worker process, from `analysis`.
"""

"""`functools.cached_property`, without the lock that makes it slow in Python 3.11."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class cached_property(Generic[Value]):  # noqa: N801 (named as a decorator)
    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute
        self._name = compute.__name__

    def __get__(self, instance: object, _owner: type | None = None) -> Value:
        value = instance.__dict__[self._name] = self._compute(instance)
        return value

"""The extension module. Each function's arguments are listed above it in python/binding."""

from typing import Any

version: str
model_format: int

def __getattr__(name: str) -> Any: ...

"""Folders in which every module has the same shape."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType


@cache
def modules_in(package: str) -> list[ModuleType]:
    """In the order of their names."""
    found = iter_modules(import_module(package).__path__)
    return [import_module(f"{package}.{module.name}") for module in found]

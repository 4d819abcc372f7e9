"""Compiles the kernels with Numba."""

from collections.abc import Callable, Collection
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import intrinsic

from onefold.clustering.kernels.arrays import layouts
from onefold.clustering.kernels.views import as_views, prefetch

_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}


class Compiler:
    """It compiles copies of the kernels, so the functions themselves stay plain Python."""

    def __init__(self, kernels: Collection[Any]) -> None:
        # Numba's own `int` would keep the width of an integer.
        scopes = {
            function.__module__: function.__globals__
            | {"int": np.int64, "times": _times, "prefetch": prefetch}
            for function in kernels
        }
        self._compiled = {function: _inner(function, scopes[function.__module__]) for function in kernels}
        for scope in scopes.values():
            functions = {name: value for name, value in scope.items() if isinstance(value, FunctionType)}
            scope.update({name: self._compiled.get(value, value) for name, value in functions.items()})

    def compile(self, function: Callable[..., Any], name: str, folder: Path | None) -> Any:
        """The result takes the function's arguments as one tuple."""
        outer = _copy(
            _enter, {"__name__": __name__, "_kernel": self._compiled[function], "_as_views": as_views}
        )
        outer.__qualname__ = name
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            signature = (_type_of(layouts(function)),)
            compiled = numba.njit([signature], cache=folder is not None, nogil=True)(outer)
        finally:
            numba.config.CACHE_DIR = usual
        # Checking the arguments' types takes longer than a small call, so it goes with the checks of bounds.
        return compiled if numba.config.BOUNDSCHECK else compiled.get_overload(signature)


def _enter(arguments: Any) -> Any:
    return _kernel(*_as_views(arguments))  # type: ignore[name-defined]  # noqa: F821 (each copy has its own)


def _copy(function: Any, scope: dict[str, Any]) -> Any:
    return FunctionType(function.__code__, scope, function.__name__)


def _inner(original: Any, scope: dict[str, Any]) -> Any:
    returns = original.__annotations__["return"]
    options = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    compiled = numba.njit(**options)(_copy(original, scope))
    usual = compiled.get_call_template

    def template(arguments: Any, named: Any) -> Any:
        """Or it would be compiled again for each constant, and each width of integer, that it is given."""
        widened = tuple(map(_widened, arguments))
        if returns in _SCALARS:
            compiled.compile(_SCALARS[returns](*widened))
        return usual(widened, named)

    compiled.get_call_template = template
    return compiled


def _widened(kind: Any) -> Any:
    return types.int64 if isinstance(kind, types.Integer) else types.unliteral(kind)


def _type_of(layout: Any) -> Any:
    if isinstance(layout, np.dtype):
        return types.Array(numba.from_dtype(layout), 1, "C")
    if isinstance(layout, tuple):
        owner, parts = layout
        return types.BaseTuple.from_types(list(map(_type_of, parts)), None if owner is tuple else owner)
    return _SCALARS[layout]


@intrinsic
def _times(_: Any, a: Any, b: Any) -> Any:
    return types.int64(types.int64, types.int64), lambda context, builder, _, values: builder.mul(*values)

"""The arrays that kernels work on.

Python holds them as numpy arrays. A kernel that is not compiled gets `plain` views of the same memory, whose
items are Python's own numbers. All integers are signed, since Numba turns a sum of mixed signs into a float.
"""

import array
import ctypes
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Annotated, Any, Protocol, Self, TypeAlias, TypeVar, get_args, get_origin, overload

import numpy as np

Int16: TypeAlias = Annotated[int, ctypes.c_int16]
Int32: TypeAlias = Annotated[int, ctypes.c_int32]
Int64: TypeAlias = Annotated[int, ctypes.c_int64]
Float: TypeAlias = Annotated[float, ctypes.c_double]
Flag: TypeAlias = Annotated[bool, ctypes.c_bool]

Row = ctypes.Structure

T = TypeVar("T")
R = TypeVar("R", bound=type[Row])

_ROWS: dict[np.dtype[Any], type[Row]] = {}


class Array(Protocol[T]):
    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[T]: ...

    @overload
    def __getitem__(self, at: int, /) -> T: ...

    @overload
    def __getitem__(self, part: slice, /) -> Self: ...

    def __setitem__(self, at: int, value: T, /) -> None: ...


Text: TypeAlias = Array[Int16]  # in UTF-16


def row(declared: R) -> R:
    """Makes a class, by its annotations, the type of an array's rows."""
    declared._fields_ = [(name, get_args(kind)[1]) for name, kind in declared.__annotations__.items()]
    _ROWS[dtype_of(declared)] = declared
    return declared


@cache
def dtype_of(item: Any) -> np.dtype[Any]:
    """Of a row, or of one of the numbers above."""
    dtype: np.dtype[Any] = np.dtype(get_args(item)[1] if get_args(item) else item)
    return dtype


def zeros(item: Any, length: int) -> Any:
    return np.zeros(length, dtype_of(item))


def array_of(item: Any, values: Iterable[Any]) -> Any:
    """A row is given as a tuple."""
    return np.array(list(values), dtype_of(item))


def rows_from(item: type[Row], numbers: Iterable[int]) -> Any:
    """Several times as fast as `array_of`, for rows that are all `Int64`, given one after another."""
    return np.frombuffer(array.array("q", numbers), dtype_of(item))


def joined(item: Any, parts: Iterable[bytes]) -> Any:
    return np.frombuffer(bytearray().join(parts), dtype_of(item))


def times(a: int, b: int) -> int:
    """The product, wrapped to 64 bits. A plain one that overflows is undefined once it is compiled."""
    return (a * b + 2**63) % 2**64 - 2**63


def prefetch(array: Array[Any], at: int) -> None:
    """Compiled, it has the processor start to fetch an item, which need not exist."""


def plain(value: T) -> T:
    """An array, or a tuple with arrays in it, as a kernel needs it when Python calls that directly."""
    view: Any = value
    if isinstance(value, np.ndarray):
        view = (_ROWS[value.dtype] * len(value)).from_buffer(view) if value.dtype.names else value.data
    elif isinstance(value, tuple):
        view = tuple.__new__(type(value), map(plain, value))
    result: T = view
    return result


def layouts(declared: Any, given: Any = None) -> Any:
    """What a function takes, or what an annotation says: a type, a dtype for an array, or a tuple's parts.

    `given` stands for the type variable of a generic tuple.
    """
    origin, within = get_origin(declared) or declared, get_args(declared)
    if origin is Array:
        return dtype_of(given if isinstance(within[0], TypeVar) else within[0])
    if declared in (int, float, bool):
        return declared
    parts = [kind for name, kind in origin.__annotations__.items() if name != "return"]
    owner = origin if isinstance(origin, type) else tuple
    return owner, [layouts(part, within[0] if within else None) for part in parts]

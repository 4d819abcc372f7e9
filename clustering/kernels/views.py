"""How compiled kernels hold an array: as a pointer and a length.

Numba's own arrays are seven words with a counted reference, and passing those around took half of the
kernels' time. A view can be indexed, sliced and iterated over, and no more. Its owner in Python keeps it
alive.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable


class View(types.IterableType):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.item = types.int64 if isinstance(dtype, types.Integer) else dtype
        super().__init__(f"view({dtype})")

    @property
    def iterator_type(self) -> Any:
        return ViewIterator(self)

    @property
    def mangling_args(self) -> Any:
        return "View", (self.dtype,)


class ViewIterator(types.SimpleIteratorType):
    def __init__(self, view: View) -> None:
        self.view = view
        super().__init__(f"iter({view})", view.item)


@register_model(View)
class _ViewModel(models.StructModel):
    def __init__(self, manager: Any, kind: View) -> None:
        super().__init__(manager, kind, [("data", types.CPointer(kind.dtype)), ("length", types.intp)])


@register_model(ViewIterator)
class _IteratorModel(models.StructModel):
    def __init__(self, manager: Any, kind: ViewIterator) -> None:
        super().__init__(manager, kind, [("view", kind.view), ("at", types.EphemeralPointer(types.intp))])


@type_callable(len)
def _type_of_length(_: Any) -> Any:
    return lambda view: types.intp if isinstance(view, View) else None


@type_callable(operator.getitem)
def _type_of_item(_: Any) -> Any:
    def typer(view: Any, at: Any) -> Any:
        if not isinstance(view, View):
            return None
        return view if at == types.slice2_type else view.item if isinstance(at, types.Integer) else None

    return typer


@type_callable(operator.setitem)
def _type_of_assignment(_: Any) -> Any:
    return lambda view, at, value: (
        types.none if isinstance(view, View) and isinstance(at, types.Integer) else None
    )


def _address(context: Any, builder: Any, kind: View, value: Any, at: Any) -> Any:
    view = context.make_helper(builder, kind, value)
    if config.BOUNDSCHECK:
        with builder.if_then(builder.icmp_unsigned(">=", at, view.length), likely=False):
            context.call_conv.return_user_exc(builder, IndexError, ("a kernel went out of bounds",))
    return builder.gep(view.data, [at], inbounds=True)


def _load(context: Any, builder: Any, kind: View, address: Any) -> Any:
    return context.cast(builder, context.unpack_value(builder, kind.dtype, address), kind.dtype, kind.item)


@lower_builtin(len, View)
def _length(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.make_helper(builder, signature.args[0], values[0]).length


@lower_builtin(operator.getitem, View, types.Integer)
def _item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, at = signature.args[0], context.cast(builder, values[1], signature.args[1], types.intp)
    return _load(context, builder, kind, _address(context, builder, kind, values[0], at))


@lower_builtin(operator.setitem, View, types.Integer, types.Any)
def _assign(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, at = signature.args[0], context.cast(builder, values[1], signature.args[1], types.intp)
    value = context.cast(builder, values[2], signature.args[2], kind.dtype)
    context.pack_value(builder, kind.dtype, value, _address(context, builder, kind, values[0], at))
    return context.get_dummy_value()


@lower_builtin(operator.getitem, View, types.SliceType)
def _part(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """As Python's, but that no end may be negative."""
    view, wanted = (context.make_helper(builder, *each) for each in zip(signature.args, values, strict=True))
    stop = builder.select(builder.icmp_unsigned("<", wanted.stop, view.length), wanted.stop, view.length)
    start = builder.select(builder.icmp_unsigned("<", wanted.start, stop), wanted.start, stop)
    view.data, view.length = builder.gep(view.data, [start], inbounds=True), builder.sub(stop, start)
    return view._getvalue()


@lower_builtin("getiter", View)
def _iterate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    iterator = context.make_helper(builder, signature.return_type)
    iterator.view, iterator.at = (
        values[0],
        cgutils.alloca_once_value(builder, context.get_constant(types.intp, 0)),
    )
    return iterator._getvalue()


@lower_builtin("iternext", ViewIterator)
@iternext_impl(RefType.BORROWED)
def _next(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    kind, iterator = signature.args[0].view, context.make_helper(builder, signature.args[0], values[0])
    view, at = context.make_helper(builder, kind, iterator.view), builder.load(iterator.at)
    has_more = builder.icmp_signed("<", at, view.length)
    result.set_valid(has_more)
    with builder.if_then(has_more):
        result.yield_(_load(context, builder, kind, builder.gep(view.data, [at], inbounds=True)))
        builder.store(cgutils.increment_index(builder, at), iterator.at)


@intrinsic
def as_views(_: Any, given: Any) -> Any:
    """A tuple with a view in place of each array, at any depth."""

    def viewed(kind: Any) -> Any:
        if isinstance(kind, types.BaseTuple):
            return types.BaseTuple.from_types(list(map(viewed, kind)), getattr(kind, "instance_class", None))
        return View(kind.dtype) if isinstance(kind, types.Array) else kind

    def convert(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.BaseTuple):
            parts = [
                convert(context, builder, k, builder.extract_value(value, at)) for at, k in enumerate(kind)
            ]
            return context.make_tuple(builder, viewed(kind), parts)
        if isinstance(kind, types.Array):
            array, view = (
                context.make_array(kind)(context, builder, value),
                context.make_helper(builder, viewed(kind)),
            )
            view.data, view.length = array.data, array.nitems
            return view._getvalue()
        return value

    return viewed(given)(given), lambda context, builder, _, values: convert(
        context, builder, given, values[0]
    )


@intrinsic
def prefetch(_: Any, view: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = builder.gep(context.make_helper(builder, view, values[0]).data, [values[1]])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        reading, keep, data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(hint, [builder.bitcast(address, cgutils.voidptr_t), reading, keep, data])
        return context.get_dummy_value()

    return types.none(view, types.intp), generate

"""Checks for the functions that look at an argument before the native module does."""

from ._smelta import Array, _HostOnly


def array(x: object) -> Array:
    """The argument, if it is an array."""
    if not isinstance(x, Array):
        raise _HostOnly(f"expected a Smelta array, not {type(x).__name__}; convert it with asarray")
    return x

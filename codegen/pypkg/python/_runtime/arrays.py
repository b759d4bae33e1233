"""Converts the values that the library cannot read as they are, or says why that would lose something."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

# In the order in which the library numbers element types.
DTYPES = tuple(map(np.dtype, ("bool", "int32", "int64", "uint32", "uint64", "float32", "float64")))


def convert(value: object, dtype: np.dtype[Any], rank: int, export: str, callback: str | None, path: str) -> NDArray[Any]:
    """Returns value as a dense, aligned array of the given type and rank."""
    name = f"{export}: callback {callback}: {path}" if callback else f"{export}: {path}"
    wanted = f"an array of {dtype}" if rank else f"a scalar of {dtype}"
    if is_masked(value):
        raise ValueError(f"{name} has masked elements; fill them in first")
    try:
        array = np.asarray(value)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must be {wanted}, and NumPy cannot convert it: {error}") from error
    untyped = is_python_numbers(value)
    # NumPy makes objects of ints that are too large for it and, before 1.24, of rows that differ in length.
    if array.dtype.kind in "OSU" and not (untyped and all(isinstance(item, int | float) for item in array.flat)):
        raise TypeError(f"{name} must be {wanted}, not {describe(value)}")
    if array.ndim != rank:
        raise TypeError(f"{name} has shape {array.shape} but must {f'have rank {rank}' if rank else 'be a scalar'}")
    if array.size == 0:
        return np.empty(array.shape, dtype)
    array = from_python_numbers(value, array, dtype, name) if untyped else from_array(array, dtype, name)
    return np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED"])


def describe(value: object) -> str:
    """Names the type of a value, for an error."""
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype}"
    return "None" if value is None else type(value).__name__


def is_masked(value: object) -> bool:
    masks = sys.modules.get("numpy.ma")  # which is slow to import, and is loaded if there is such an array
    return masks is not None and isinstance(value, masks.MaskedArray) and bool(masks.is_masked(value))


def is_python_numbers(value: object) -> bool:
    """Reports whether value is a Python number, or lists of them. Those have no width of their own."""
    if isinstance(value, list | tuple | range):
        return all(map(is_python_numbers, value))
    return isinstance(value, int | float)


def from_python_numbers(value: object, guess: NDArray[Any], dtype: np.dtype[Any], name: str) -> NDArray[Any]:
    """Any number is rounded to a float. guess is what NumPy made of value."""
    if dtype.kind == "f":
        try:
            with np.errstate(over="ignore", under="ignore"):
                wide = guess.astype(np.float64)
                rounded = wide.astype(dtype)
            if (np.isinf(rounded) == np.isinf(wide)).all():
                return rounded
        except OverflowError:  # an int beyond float64
            pass
        raise ValueError(f"{name} has a number that is too large for {dtype}")
    if guess.dtype.kind in "biu":
        return from_array(guess, dtype, name)
    exact = np.array(value, dtype=object)  # NumPy guesses float64 or object for ints beyond int64
    if dtype.kind == "b" or not all(isinstance(number, int) for number in exact.flat):
        raise TypeError(f"{name} must be {dtype}, which cannot hold {'numbers' if dtype.kind == 'b' else 'a float'}")
    check_range(exact, dtype, name)
    return exact.astype(dtype)


def from_array(array: NDArray[Any], dtype: np.dtype[Any], name: str) -> NDArray[Any]:
    """Integers are judged by their values. Floats are judged by their type, or a call would work on round test data and fail later."""
    if array.dtype.kind in "iu" and dtype.kind in "iu":
        check_range(array, dtype, name)
    elif array.dtype.kind in "iu" and dtype.kind == "f":
        check_digits(array, dtype, name)
    elif not np.can_cast(array.dtype, dtype, "safe"):
        raise TypeError(f"{name} is {array.dtype}, which does not convert to {dtype} without loss; if that is meant, use astype")
    return array


def check_range(integers: NDArray[Any], dtype: np.dtype[Any], name: str) -> None:
    limits = np.iinfo(dtype)
    for n in int(integers.min()), int(integers.max()):
        if not limits.min <= n <= limits.max:
            shown = n if n.bit_length() <= 128 else "a huge number"  # Python refuses to print the longest
            raise ValueError(f"{name} has {shown}, which is out of range for {dtype}")


def check_digits(integers: NDArray[Any], dtype: np.dtype[Any], name: str) -> None:
    """Refuses integers that a float would round."""
    always_exact = 2 ** (np.finfo(dtype).nmant + 1)
    if -always_exact <= int(integers.min()) and int(integers.max()) <= always_exact:
        return
    flat = integers.ravel()
    for n, rounded in zip(flat.tolist(), flat.astype(dtype).tolist(), strict=True):
        if n != rounded:  # Python compares an int with a float exactly
            raise ValueError(f"{name} has {n}, which does not convert to {dtype} without loss; if that is meant, use astype")

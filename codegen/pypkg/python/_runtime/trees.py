"""Takes arguments apart into their leaves, and puts results together from theirs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from operator import itemgetter
from types import SimpleNamespace
from typing import Any, ClassVar, NamedTuple, Protocol, TypeAlias

import numpy as np

from .arrays import describe


class Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]


# What a type checker lets stand for a struct. At run time, so does any other object with the fields.
Fields: TypeAlias = Mapping[str, Any] | Sequence[Any] | Dataclass | SimpleNamespace


class Tree(Protocol):
    """The structure of a parameter or a result."""

    def flatten(self, value: object, leaves: list[object]) -> None:
        """Appends the leaves of value."""

    def build(self, leaves: Iterator[object]) -> object:
        """Returns the value that the next leaves make."""


class Leaf:
    """An array, a scalar or a size. The library checks it."""

    def flatten(self, value: object, leaves: list[object]) -> None:
        leaves.append(value)

    def build(self, leaves: Iterator[object]) -> object:
        return next(leaves)


class Nothing:
    """An aot.None. The program has no use for its value, so any will do."""

    def flatten(self, value: object, leaves: list[object]) -> None:
        pass

    def build(self, leaves: Iterator[object]) -> None:
        return None


LEAF = Leaf()
NOTHING = Nothing()


class List:
    """A Go slice or array. Its name says where it is, for errors."""

    def __init__(self, name: str, children: Sequence[Tree]) -> None:
        self.name = name
        self.children = children
        self.flat = all(child is LEAF for child in children)  # the usual case, which needs no call for each child

    def flatten(self, value: object, leaves: list[object]) -> None:
        items = self.items(value)
        if self.flat:
            leaves.extend(items)
        else:
            for i, child in enumerate(self.children):
                child.flatten(items[i], leaves)

    def build(self, leaves: Iterator[object]) -> Sequence[object]:
        if self.flat:
            return list(islice(leaves, len(self.children)))
        return [child.build(leaves) for child in self.children]

    def items(self, value: object) -> Sequence[object]:
        """Returns a value for each child."""
        if not isinstance(value, (list, tuple)):
            if not isinstance(value, np.ndarray) or value.ndim == 0:
                raise TypeError(f"{self.name} must be a list or a tuple of {len(self.children)}, not {describe(value)}")
            value = list(value)
        if len(value) != len(self.children):
            raise TypeError(f"{self.name} has {len(value)} items but must have {len(self.children)}")
        return value


def uncapitalized(name: str) -> str:
    """Returns the key that a field was named for, if it came from JAX."""
    return name[:1].lower() + name[1:]


def field_name(key: object) -> str:
    """Returns the field that aotc import makes for any key, such as Haiku's mlp/~/linear_0. It follows keypath.FieldName, in Go."""
    name = "".join(letter if letter.isalpha() or letter.isdecimal() else "_" for letter in str(key))
    first = name[:1].upper()
    return first + name[1:] if len(first) == 1 and first.isupper() else "X" + name


MISSING = object()

Getter: TypeAlias = Callable[[dict[str, object]], Sequence[object]]


class Struct(List):
    """A Go struct, which comes back as the named tuple cls. Its fields have their Go names."""

    def __init__(self, name: str, cls: type[NamedTuple], fields: Mapping[str, Tree]) -> None:
        super().__init__(name, list(fields.values()))
        self.cls = cls
        self.names = list(fields)
        # The place of each field, under every name that it answers to. Go's own names come last, and so prevail.
        spellings = [[uncapitalized(name) for name in fields], cls._fields, self.names]
        self.places = {key: i for keys in spellings for i, key in enumerate(keys)}
        self.attributes = [[name] for name in fields]  # the same for each field, in the order in which they are tried
        for key, i in self.places.items():
            if key not in fields:
                self.attributes[i].append(key)
        # The keys of the last dict that was right, which the next is likely to have too.
        self.usual: Getter = getter(self.names)

    def build(self, leaves: Iterator[object]) -> Sequence[object]:
        return tuple.__new__(self.cls, List.build(self, leaves))

    def items(self, value: object) -> Sequence[object]:
        if isinstance(value, self.cls):
            return value
        if type(value) is dict and len(value) == len(self.names):
            try:
                return self.usual(value)
            except KeyError:
                pass
        if isinstance(value, Mapping):
            return self.by_key(value)
        if isinstance(value, (list, tuple)):
            names = getattr(value, "_fields", ())
            if self.places.keys().isdisjoint(names):
                return List.items(self, value)
            return self.by_key(dict(zip(names, value, strict=True)))  # a named tuple, whose order may be another
        return [self.attribute(value, keys) for keys in self.attributes]

    def by_key(self, mapping: Mapping[Any, object]) -> Sequence[object]:
        found: dict[int, str] = {}
        for key in mapping:
            place = self.places.get(key if key in self.places else field_name(key))
            if place is None:
                raise TypeError(f"{self.name} has the key {key!r}, which is not among its fields: {', '.join(self.names)}")
            if (other := found.setdefault(place, key)) != key:
                raise TypeError(f"{self.name} has the keys {other!r} and {key!r}, which are the same field")
        if missing := [name for i, name in enumerate(self.names) if i not in found and self.children[i] is not NOTHING]:
            raise TypeError(f"{self.name} lacks {', '.join(missing)}")
        if len(found) == len(self.names):
            self.usual = getter([found[i] for i in range(len(found))])
        return [mapping[found[i]] if i in found else None for i in range(len(self.names))]

    def attribute(self, value: object, keys: list[str]) -> object:
        for key in keys:
            if (item := getattr(value, key, MISSING)) is not MISSING:
                return item
        if self.children[self.places[keys[0]]] is NOTHING:
            return None
        fields = ", ".join(self.names)
        raise TypeError(f"{self.name} must be a dict or an object with the fields {fields}, but {describe(value)} has no {keys[0]}")


def getter(keys: list[str]) -> Getter:
    """Returns what looks up all the keys. itemgetter is the quickest, but gives a tuple only for two or more."""
    return itemgetter(*keys) if len(keys) > 1 else lambda mapping: [mapping[key] for key in keys]

"""What a call takes and gives. package_test.go builds the packages and runs this."""

import array
import collections
import dataclasses
import importlib.util
import inspect
import json
import pickle
import types
import typing
import unittest
from pathlib import Path
from typing import Any

import awkward
import five
import numpy as np
import probe

LISTS = {"B": [True], "I32": [1], "U64": [1], "F32": [1.0], "F64": [[1.0]]}
KINDS = {"B": True, "I32": 1, "I64": 1, "U32": 1, "U64": 1, "F32": 1.0, "F64": 1.0}
MASK = np.ones((2, 1, 1), bool)


def plain(tree: object) -> object:
    """Spells a result as JSON would."""
    if isinstance(tree, np.ndarray | np.generic):
        return tree.tolist()
    if isinstance(tree, list):
        return [plain(item) for item in tree]
    if isinstance(tree, tuple):
        return {name: plain(item) for name, item in tree._asdict().items()}  # type: ignore[attr-defined]
    return tree


def layer(n: float) -> dict[str, object]:
    return {"Kernel": [n, n], "Bias": n}


class Five(unittest.TestCase):
    def test_recorded_cases(self) -> None:
        lines = (Path(__file__).parents[4] / "testdata" / "five.jsonl").read_text().splitlines()
        self.assertGreater(len(lines), 10)
        for case in map(json.loads, lines):
            got = getattr(five, case["export"])(**case["input"])
            self.agree(plain(got) if isinstance(got, tuple) else dict.fromkeys(case["output"], got), case["output"])

    def agree(self, got: Any, want: object) -> None:  # noqa: ANN401
        if isinstance(want, dict):
            self.assertEqual(got.keys(), want.keys())
            for name in want:
                self.agree(got[name], want[name])
        else:
            self.assertEqual(np.shape(got), np.shape(np.array(want)))
            np.testing.assert_allclose(got, np.array(want), rtol=3e-6)  # the cases were computed in f64


class Arrays(unittest.TestCase):
    def test_what_converts(self) -> None:
        table = np.arange(6.0).reshape(2, 3)
        unaligned = np.frombuffer(b"\0" + table.tobytes(), np.float64, offset=1).reshape(2, 3)
        self.assertFalse(unaligned.flags.aligned or unaligned.flags.writeable)
        cases: dict[str, list[Any]] = {
            "F64": [table, table.T, table[::-1, ::2], table.astype(">f8"), unaligned, table.astype("f2"), table.astype("i8")]
            + [np.broadcast_to(7.0, (2, 2)), np.ma.array(table), [(1, 2.5)], [table[0], table[1]], np.zeros((0, 3)), [[], []]],
            "F32": [array.array("f", [1, 2]), np.array([2**40, -1]), np.array([True]), [np.inf, 1], range(3), []],
            "I32": [np.array([-(2**31), 2**31 - 1]), np.array([3], "u1"), [True, 2], np.array([])],
            "U64": [[2**64 - 1, 1], np.array([2**63 - 1]), np.array([5], np.ulonglong)],
            "B": [[False, True], np.array([True, False, True])[::2]],
        }
        for field, values in cases.items():
            for value in values:
                with self.subTest(field=field, value=value):
                    got = getattr(awkward.Echo(LISTS | {field: value}), field)
                    self.assertEqual(got.dtype, getattr(awkward.Echo(LISTS), field).dtype)
                    self.assertEqual(got.shape, np.shape(value))
                    self.assertEqual(got.tolist(), np.array(value, dtype=object).tolist())

    def test_python_floats_are_rounded(self) -> None:
        self.assertEqual(awkward.Echo(LISTS | {"F32": [0.1, 1e-60]}).F32.tolist(), [np.float32(0.1), 0])

    def test_what_does_not_convert(self) -> None:
        for field, value, error, message in [
            ("F32", np.ones(2), TypeError, "is float64, which does not convert to float32 without loss"),
            ("F64", [np.ones(2, complex)], TypeError, "is complex128, which does not convert"),
            ("I32", np.ones(2, "f4"), TypeError, "is float32, which does not convert to int32"),
            ("I32", [1, 2.0], TypeError, "must be int32, which cannot hold a float"),
            ("B", [0, 1], TypeError, "is int64, which does not convert to bool"),
            ("I32", np.array([0, 2**31]), ValueError, "has 2147483648, which is out of range for int32"),
            ("U64", [2**63, -1], ValueError, "has -1, which is out of range for uint64"),
            ("U64", [10**5000], ValueError, "has a huge number"),
            ("F32", np.array([2**24 + 1]), ValueError, "has 16777217, which does not convert to float32"),
            ("F64", np.array([[2**63 - 1]]), ValueError, "has 9223372036854775807, which does not"),
            ("F32", [1e39], ValueError, "has a number that is too large for float32"),
            ("F64", [[10**400]], ValueError, "has a number that is too large for float64"),
            ("F64", np.ma.array([[1.0]], mask=True), ValueError, "has masked elements"),
            ("F64", np.ones(3), TypeError, r"has shape \(3,\) but must have rank 2"),
            ("F32", 1.0, TypeError, r"has shape \(\) but must have rank 1"),
            ("F64", [[1], [2, 3]], TypeError, "must be an array of float64"),
            ("F32", None, TypeError, "must be an array of float32, not None"),
            ("F32", "12", TypeError, "must be an array of float32, not str"),
            ("U64", np.zeros(1, "m8[s]"), TypeError, "is timedelta64"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, f"^Echo: lists.{field} {message}"):
                awkward.Echo(LISTS | {field: value})

    def test_scalars(self) -> None:
        given = {"B": np.True_, "I32": -(2**30), "I64": np.array(2**40), "U32": 2**31 - 1, "U64": 2**63 + 1, "F32": 0.1, "F64": 3}
        doubled, _, flipped = probe.Double(given, MASK)
        self.assertEqual(doubled, (False, -(2**31), 2**41, 2**32 - 2, 2, np.float32(0.2), 6))
        self.assertEqual([type(x) for x in doubled], [np.bool_, np.int32, np.int64, np.uint32, np.uint64, np.float32, np.float64])
        self.assertEqual(flipped.tolist(), [[[False]], [[False]]])
        for value in -np.inf, np.float64(0.1), np.float16(2), np.int8(3), True:
            self.assertEqual(probe.Double(KINDS | {"F32": value}, MASK).doubled.F32, 2 * np.float32(value))
        self.assertEqual(probe.Double(KINDS | {"U64": 2**62}, MASK).doubled.U64, 2**63)
        for field, bad in ("I32", 2**31), ("U32", -1), ("U64", -1), ("I64", 2**63), ("F32", 1e39), ("I64", 1.0), ("B", 1), ("F64", [1.0]):
            with self.subTest(field), self.assertRaisesRegex((TypeError, ValueError), f"^Double: k.{field} "):
                probe.Double(KINDS | {field: bad}, MASK)

    def test_sizes(self) -> None:
        for n in 0, 3, np.uint8(2):
            self.assertEqual(probe.Table(n, [1, 2]).table.shape, (n, n))
        for bad, error, message in [
            (-1, RuntimeError, "n is -1, and a size cannot be negative"),
            (2.0, TypeError, "n must be int64"),
            (2**25, RuntimeError, "more than its limit"),
            (2**62, RuntimeError, "a size overflows"),
        ]:
            with self.assertRaisesRegex(error, message):
                probe.Table(bad, [1, 2])

    def test_a_large_constant(self) -> None:
        self.assertEqual(awkward.Squares([999, 3]).tolist(), [998001, 9])

    def test_only_an_array_that_needs_it_is_copied(self) -> None:
        def reread(x: object, memory: Any) -> float:  # noqa: ANN401
            def change() -> float:
                memory[0] += 1
                return 0

            memory[0] = 0
            return float(awkward.Reread(types.SimpleNamespace(None_=change), x)[0])

        memory, other = np.zeros(4, "f4"), array.array("f", [0])
        locked = memory.view()
        locked.flags.writeable = False
        self.assertEqual([reread(x, memory) for x in (memory, locked, memory.view(np.recarray), memory[::2])], [1, 1, 1, 0])
        self.assertEqual(reread(other, other), 1)

    def test_results_belong_to_the_caller(self) -> None:
        results = [np.array([1.0])]
        for _ in range(3):
            results.append(probe.Advance(results[-1], 0))
        self.assertEqual(plain(results), [[1], [2, 0], [4, 2, 0], [8, 6, 4, 0]])
        self.assertTrue(all(x.flags.owndata and x.flags.writeable for x in results))

    @unittest.skipUnless(importlib.util.find_spec("jax"), "this Python is the one without JAX")
    def test_jax_arrays(self) -> None:
        import jax.numpy as jnp

        x = jnp.arange(3.0)
        self.assertEqual(five.Pick(jnp.int32(1), x, x.astype(jnp.bfloat16) + 1).tolist(), [1, 2, 3])
        self.assertEqual(five.Fit(x, x[2]).x.tolist(), [2, 2, 2])


class Trees(unittest.TestCase):
    def test_what_stands_for_a_struct(self) -> None:
        lower = {"bias": 1, "kernel": [2, 3]}
        for value in [
            {"Kernel": [2, 3], "Bias": 1},
            lower,
            {"kernel": [2, 3], "Bias": 1},
            types.MappingProxyType(lower),
            types.SimpleNamespace(**lower, other=5),
            dataclasses.make_dataclass("Dense", ["Bias", "Kernel"])(1, [2, 3]),
            collections.namedtuple("Dense", lower)(**lower),  # type: ignore[misc]
            awkward.Layer([2, 3], 1),
            ([2, 3], 1),
            [[2, 3], 1],
        ]:
            with self.subTest(value=value):
                state = awkward.Step((0, (layer(7), value)))
                self.assertEqual(plain(state), {"Item0": 1, "Item1": [{"Kernel": [2, 3], "Bias": 1}, layer(7)]})

    def test_keys_that_are_not_names(self) -> None:
        for zero in "0", 0, 0:
            self.assertEqual(awkward.Keys({"_scale": 3, zero: 2, "mlp/~/linear_0": 1}).tolist(), [1, 2, 3])

    def test_what_does_not(self) -> None:
        for layers, message in [
            ([layer(1), {"Kernel": [1]}], r"\[1\] lacks Bias"),
            ([layer(1), collections.defaultdict(list, Kernel=[1])], r"\[1\] lacks Bias"),
            ([layer(1) | {"Scale": 1}, 0], r"\[0\] has the key 'Scale', which is not among its fields: Kernel, Bias"),
            ([{"Bias": 1, "bias": 1}, 0], r"\[0\] has the keys 'Bias' and 'bias'"),
            ([None, 0], r"\[0\] must be a dict or an object with the fields Kernel, Bias, but None has no Kernel"),
            ([[1], 0], r"\[0\] has 1 items but must have 2"),
            ([layer(1)], " has 1 items but must have 2"),
            (layer(1), " must be a list or a tuple of 2, not dict"),
            ([layer(1), {"Kernel": [1, 1], "Bias": None}], r"\[1\].Bias must be a scalar of float32, not None"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(TypeError, "^Step: state.Item1" + message):
                awkward.Step({"Item0": 0, "Item1": layers})

    def test_slices_and_none(self) -> None:
        got = probe.Swap([{"W": [1]}, {"w": [2, 3]}], (4, 5), None)
        self.assertEqual(plain(got), {"result0": [{"W": [2, 3]}, {"W": [1]}], "result1": {"First": 5, "Second": 4}, "result2": None})
        self.assertEqual(plain(probe.Deepen({"Layers": [{"W": [1]}]})), {"Layers": [{"W": [1]}, {"W": [-1]}]})
        self.assertIsNone(awkward.Positive(1))

    def test_results_can_be_pickled_and_fed_back(self) -> None:
        state = awkward.Step((0, [layer(1), layer(2)]))
        step, copy = pickle.loads(pickle.dumps((awkward.Step, state)))
        self.assertIs(type(copy.Item1[0]), awkward.Layer)
        self.assertEqual(plain(step(copy)), {"Item0": 2, "Item1": [layer(1), layer(2)]})


class Names(unittest.TestCase):
    def test_names_that_python_cannot_have(self) -> None:
        got = awkward.Keywords(lambda__=0, lambda_=1, from_=2, l_=3, l=4, _export1_=5, _np=6)
        self.assertEqual(plain(got), {"in_": list(range(7)), "list": 0, "count": 2})
        model = awkward.True_({"Layer": layer(1), "Last": layer(2), "None": 3, "None_": 4, "I": 5})
        want = {"Layer": layer(1), "Last": layer(2), "None__": 3, "None_": 4, "I": 5, "Unused": None}
        self.assertEqual(plain(model), want)
        self.assertEqual(plain(awkward.True_(model._asdict())), want)

    def test_comments_stay_text(self) -> None:
        self.assertIn('Layer has """three quotes""", a \\N{backslash}, a \\u12 and 100%s. It ends in a quote"', awkward.Layer.__doc__)
        self.assertIn("Kernel: ends in a backslash \\\n", awkward.Layer.__doc__)
        self.assertIn('"""; raise SystemExit("a comment ran"); """', awkward.True_.__doc__)
        self.assertIn("\n    p.Gain: f32[b,h]\n", inspect.getdoc(five.ScanGrad) or "")

    def test_hints(self) -> None:
        self.assertIs(typing.get_type_hints(awkward.Model)["Last"], awkward.Layer)
        self.assertIs(typing.get_type_hints(five.ScanGrad)["return"], five.ScanGradResults)
        for package in awkward, five, probe:
            for name in package.__all__:
                self.assertTrue(getattr(package, name).__doc__, name)

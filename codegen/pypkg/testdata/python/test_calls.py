"""Failures, callbacks, threads, signals, forks and memory. package_test.go builds the packages and runs this."""

import inspect
import os
import resource
import signal
import sys
import threading
import time
import unittest
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace as Host
from typing import Any

import awkward
import five
import numpy as np
import probe

LARGE = np.arange(1_000_000.0) % 10  # enough for threads to share
SAME = Host(Layer=lambda total: total)
NEGATE = Host(Weigh=np.negative)


def converse(**methods: Callable[..., object]) -> Any:  # noqa: ANN401
    usual = {"Note": lambda total: None, "Fill": lambda: [5, 6], "Exchange": lambda pair: (pair[0] + pair[1], 7)}
    return probe.Converse(Host(**usual | methods), [1, 2])


class Failures(unittest.TestCase):
    def test_a_failure_gives_its_line_and_the_next_call_works(self) -> None:
        with self.assertRaisesRegex(RuntimeError, r"^Advance: .*probe\.go:\d+: index 2 is out of range for axis 0, of size 2"):
            probe.Advance([1, 2], 2)
        self.assertEqual(probe.Advance([1, 2], 1).tolist(), [3, 4, 0])
        with self.assertRaisesRegex(RuntimeError, r'^Positive: .*awkward\.go:\d+: 100%s "é" \\ \{x\}$'):
            awkward.Positive(0)
        with self.assertRaisesRegex(RuntimeError, r"^Pick: y has shape \[2\] but must have shape \[d\] \(d = 1 from x\)$"):
            five.Pick(0, [1], [1, 2])


class Callbacks(unittest.TestCase):
    def test_every_form(self) -> None:
        seen: list[Any] = []

        def exchange(pair: list[Any]) -> object:
            seen.append(pair)
            return {"First": np.array([8.0, 0, 9])[::2], "Second": np.float32(10)}

        y, total = converse(Note=seen.append, Exchange=exchange)
        self.assertEqual((y.tolist(), total), ([8, 9], 10))
        converse(Fill=lambda: [0, 0])  # what a callback was given is its own
        self.assertEqual((seen[0], [x.tolist() for x in seen[1]]), (3, [[1, 2], [5, 6]]))

    def test_a_derivative_asks_once(self) -> None:
        answers = [3.0, 2.0]
        value, grad, _ = probe.Scaled(Host(ask=lambda i: [answers[i]]), [1], 2)
        self.assertEqual((value, grad.tolist()), (36, [72]))

    def test_an_exception_comes_out(self) -> None:
        for error in ZeroDivisionError(), KeyboardInterrupt(), StopIteration():

            def fail(error: BaseException = error) -> None:
                raise error

            with self.assertRaises(type(error)) as caught:
                converse(Fill=fail)
            self.assertIs(caught.exception, error)
            self.assertEqual(converse().y.tolist(), [6, 8])

    def test_a_wrong_host(self) -> None:
        with self.assertRaisesRegex(TypeError, "^Refactor: the first argument must have the method Factorize, and None does not"):
            five.Refactor(None)
        with self.assertRaisesRegex(TypeError, "^Converse: callback Fill: out must be an array of float64, not None"):
            converse(Fill=lambda: None)
        with self.assertRaisesRegex(RuntimeError, r"^Converse: callback Fill: out has shape \[1\], but axis 0 must have size 2"):
            converse(Fill=lambda: [1])
        with self.assertRaisesRegex(TypeError, "^Converse: callback Exchange: out lacks Second"):
            converse(Exchange=lambda _: {"First": [1, 2]})

    def test_a_callback_may_call(self) -> None:
        def depth(n: int) -> float:
            return float(five.Refactor(Host(Factorize=lambda _: 1 + depth(n - 1)))) if n else 0

        self.assertEqual(depth(20), 20)
        self.assertEqual(converse(Fill=lambda: converse().y).y.tolist(), [7, 10])


class ComputedSizes(unittest.TestCase):
    def test_results_belong_to_the_caller(self) -> None:
        first, empty, last = [probe.Sift(NEGATE, x) for x in ([0, 2, 0, 3], [0], [5])]
        self.assertEqual((first.kept.tolist(), first.total, first.table.tolist()), ([2, 3], 5, [[-4, -6], [-6, -9]]))
        self.assertEqual((empty.kept.shape, empty.table.shape, last.table.tolist()), ((0,), (0, 0), [[-25]]))
        self.assertTrue(first.kept.flags.owndata and first.kept.flags.writeable)
        self.assertIn("table: f64[k,k]\n\nEach call computes the size k.", inspect.getdoc(probe.Sift) or "")

    def test_they_count_towards_the_limit_only_while_they_are_made(self) -> None:
        with self.assertRaisesRegex(RuntimeError, r"^Sift: the call needs \d+ bytes of memory, more than its limit of 16777216"):
            probe.Sift(NEGATE, np.ones(1500))
        self.assertEqual([probe.Sift(NEGATE, np.ones(1200)).table.sum() for _ in range(3)], [-1200 * 1200] * 3)


class Threads(unittest.TestCase):
    def tearDown(self) -> None:
        awkward.set_threads(None)

    def test_threads_call_at_once(self) -> None:
        def work(n: int) -> bool:
            x = LARGE[: 1000 * n]
            want = (x * x).sum() * x.sum()
            return all(awkward.Around(SAME, x) == want and probe.Advance([n], 0)[0] == 2 * n for _ in range(50))

        with ThreadPoolExecutor(8) as pool:
            self.assertTrue(all(pool.map(work, range(1, 400, 10))))

    @unittest.skipUnless(sys.platform == "linux", "it counts threads in /proc")
    def test_the_setting_changes_the_threads_and_not_the_bits(self) -> None:
        def run(threads: int) -> tuple[int, float]:
            awkward.set_threads(threads)
            result = awkward.Around(SAME, LARGE / 7)
            time.sleep(0.05)  # a thread is listed for a moment after it is joined
            return len(os.listdir("/proc/self/task")), result

        one, five_threads = run(1), run(5)
        self.assertEqual(five_threads, (one[0] + 4, one[1]))
        for bad in 0, -1, 2**40, 1.5, "2":
            self.assertRaises((TypeError, ValueError), awkward.set_threads, bad)

    def test_ctrl_c(self) -> None:
        """The signal comes from a Python thread, so this also needs the GIL to be let go."""
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        # The caller takes the first task, which is long enough for a helper to take the endless one.
        late = np.zeros(100_000, int)
        late[0], late[-1] = 10**7, -1
        for threads, limits in (1, [-1]), (3, np.full(100_000, -1)), (3, late):
            awkward.set_threads(threads)
            with self.assertRaises(KeyboardInterrupt):
                threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
                awkward.Count(limits)
            self.assertEqual(awkward.Count(np.full(100_000, 3)).sum(), 300_000)

    def test_a_handler_that_returns_lets_the_call_go_on(self) -> None:
        ticks: list[int] = []

        def tick(number: int, frame: object) -> None:
            ticks.append(int(awkward.Count([len(ticks)])[0]))
            if len(ticks) == 3:
                raise TimeoutError
            signal.setitimer(signal.ITIMER_REAL, 0.01)

        self.addCleanup(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, tick))
        with self.assertRaises(TimeoutError):
            signal.setitimer(signal.ITIMER_REAL, 0.01)
            awkward.Count([-1])
        self.assertEqual(ticks, [0, 1, 2])


class Forks(unittest.TestCase):
    def setUp(self) -> None:
        warnings.simplefilter("ignore")  # of forking with threads, which is the point
        awkward.set_threads(3)
        self.addCleanup(awkward.set_threads, None)
        self.want = awkward.Around(SAME, LARGE)

    def finish(self, child: int, work: Callable[[], object]) -> None:
        """Checks in the child that work, and a call with other threads, give what is wanted."""
        if child == 0:
            right = False
            try:
                signal.alarm(60)
                first = work()
                awkward.set_threads(2)
                right = first == self.want == awkward.Around(SAME, LARGE)
            finally:
                os._exit(not right)
        self.assertEqual(os.waitpid(child, 0)[1], 0)

    def test_while_another_thread_is_in_a_call(self) -> None:
        done = threading.Event()

        def keep_calling() -> None:
            while not done.is_set():
                self.assertEqual(awkward.Around(SAME, LARGE), self.want)

        with ThreadPoolExecutor(1) as pool:
            caller = pool.submit(keep_calling)
            try:
                for _ in range(10):
                    self.finish(os.fork(), lambda: awkward.Around(SAME, LARGE))
            finally:
                done.set()
            caller.result()

    def test_in_a_callback(self) -> None:
        children = []

        def fork(total: float) -> float:
            children.append(os.fork())
            return total

        result = awkward.Around(Host(Layer=fork), LARGE)
        self.finish(children[0], lambda: result)
        self.assertEqual(result, self.want)


@unittest.skipUnless(sys.platform == "linux", "it reads /proc")
class Memory(unittest.TestCase):
    def check_flat(self, calls: int, work: Callable[[], object]) -> None:
        """Allows less than the smallest thing that could leak, 16 bytes, for each call."""

        def resident() -> int:
            with open("/proc/self/statm") as file:
                return int(file.read().split()[1]) * resource.getpagesize()

        for _ in range(1000):
            work()
        before, blocks = resident(), sys.getallocatedblocks()
        for _ in range(calls):
            work()
        self.assertLess(resident() - before, 8 * calls)
        self.assertLess(sys.getallocatedblocks() - blocks, 100)

    def test_the_five_programs(self) -> None:
        x, host = np.ones((3, 2), "f4"), Host(Factorize=lambda x: x + 1)
        self.check_flat(100_000, lambda: five.Hessian(x.copy()))
        self.check_flat(100_000, lambda: five.ScanGrad({"Gain": x, "H0": x}, x[None]))
        self.check_flat(100_000, lambda: five.Refactor(host))
        self.check_flat(100_000, lambda: five.Pick(1, x[0], x[1]))
        self.check_flat(100_000, lambda: five.Fit(np.zeros(1), 3.0))

    def test_computed_sizes(self) -> None:
        self.check_flat(20_000, lambda: probe.Sift(NEGATE, LARGE[:4]))

    def test_conversions_and_failures(self) -> None:
        def work() -> None:
            self.assertRaises(RuntimeError, probe.Advance, [1.0], 1)
            self.assertRaises(TypeError, five.Pick, 0, np.ones(1, "f4"), np.ones(1))
            self.assertRaises(TypeError, converse, Exchange=lambda pair: (pair[0], None))

        self.check_flat(10_000, work)

    def test_results_count_towards_the_limit_only_while_they_are_made(self) -> None:
        # aotc.toml gives awkward a limit of 16 MiB.
        lists = {"B": [], "I32": [], "U64": [], "F32": [], "F64": LARGE[None]}
        self.assertEqual(len([awkward.Echo(lists) for _ in range(4)]), 4)
        with self.assertRaisesRegex(RuntimeError, r"^Echo: the call needs \d+ bytes of memory, more than its limit of 16777216"):
            awkward.Echo(lists | {"F64": np.zeros((3, LARGE.size))})

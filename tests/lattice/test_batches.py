import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack

import pytest

from likeliest import Lattice, NgramModel, NoPathError, limits
from likeliest.lattice import batches
from likeliest.lattice.batches import Admission, over_lattices


def test_only_stretches_of_tiny_lattices_stay_on_the_callers_thread(monkeypatch):
    monkeypatch.setenv("LIKELIEST_THREADS", "2")
    sizes = [1] * 16 + [1, 10**6] * 8 + [2] * 11
    found = list(over_lattices(lambda size: (size, threading.get_ident()), iter(sizes), float))
    assert [size for size, _ in found] == sizes
    assert [thread == threading.get_ident() for _, thread in found] == [True] * 16 + [False] * 16 + [
        True
    ] * 11


def test_small_lattices_are_all_admitted():
    admission, together = Admission(), threading.Barrier(8)

    def work(_):
        with admission.of(limits.ARCS_RESCORED_AT_ONCE // 8):
            return together.wait(30)

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(work, range(8))) == list(range(8))


def test_a_third_large_lattice_waits_for_one_of_two():
    admission = Admission()

    def third():
        with admission.of(limits.LATTICE_ARCS):
            return "done"

    with ThreadPoolExecutor(1) as pool, ExitStack() as first:
        first.enter_context(admission.of(limits.LATTICE_ARCS))
        with admission.of(limits.LATTICE_ARCS):
            waiting = pool.submit(third)
            assert not wait([waiting], 0.05).done
        assert waiting.result(30) == "done"


@pytest.mark.filterwarnings("ignore::likeliest.LikeliestWarning")
def test_a_failure_gives_up_its_place(monkeypatch):
    monkeypatch.setenv("LIKELIEST_THREADS", "6")
    monkeypatch.setattr(limits, "ARCS_RESCORED_AT_ONCE", 0)
    monkeypatch.setattr(batches, "_TINY_ARCS", 0)
    lm, good = NgramModel.train(["a b"]), Lattice.from_choices([["a", "b"], ["b"]])
    assert [found.words for found in Lattice.decode_many([good] * 20, lm=lm)] == [["a", "b"]] * 20
    with pytest.raises(NoPathError):
        Lattice.decode_many([Lattice.from_choices([[]])] * 5 + [good] * 20, lm=lm)

import pytest

from modeling.worlds.sweep import Sweep

STARTED = []
INTERRUPT_AT = {2}


def square(number):
    STARTED.append(number)
    if number in INTERRUPT_AT:
        raise KeyboardInterrupt
    return number**2


def test_an_interrupted_sweep_resumes_where_it_stopped(tmp_path):
    cases = [{"number": number} for number in range(4)]
    with pytest.raises(KeyboardInterrupt):
        list(Sweep(tmp_path, jobs=1).each(square, cases))
    INTERRUPT_AT.clear()
    assert list(Sweep(tmp_path, jobs=1).each(square, cases)) == [0, 1, 4, 9]
    assert STARTED == [0, 1, 2, 2, 3]

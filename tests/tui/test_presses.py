import pytest

from tmatui.tui.presses import CLICK, Press, Presses


def answers(strokes):
    presses = Presses()
    verdicts = [presses.judge(key, time_s) for key, time_s in strokes]
    return verdicts.count(Press.DELIBERATE) - verdicts.count(Press.HELD)


@pytest.mark.parametrize(("delay_s", "gap_s"), [(0.03, 0.03), (0.25, 0.033), (0.5, 0.09), (0.66, 0.04)])
def test_a_held_key_is_one_answer_even_if_the_link_stalls(delay_s, gap_s):
    repeats = [delay_s + gap_s * number + 0.3 * (number > 10) for number in range(30)]
    assert answers(("1", time_s) for time_s in [0, *repeats]) == 1


def test_a_bounce_a_slip_and_a_double_click_are_one_answer():
    assert answers([("1", 0), ("1", 0.01), ("1", 0.5), ("1", 0.505), ("1", 0.52)]) == 2
    assert answers([("1", 0), ("2", 0.015)]) == 1
    assert answers([(CLICK, 0), (CLICK, 0.2)]) == 1


def test_a_quick_reader_loses_nothing():
    assert answers((key, 0.13 * number) for number, key in enumerate("1111221333")) == 10

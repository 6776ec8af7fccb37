import pytest

from study.design.questions import Item, Reply
from study.design.tomlfiles import MistakesError, validate

PETS = ("Cat", "Dog", "Fish")


def item(**fields):
    return validate(Item, {"id": "q", "text": "?", **fields}, "questionnaire.toml")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "needs 2 to 11 `options`, and has 0"),
        ({"kind": "likert"}, "one of scale, ends"),
        ({"kind": "text", "required": True}, "'text' has no `required`"),
        ({"kind": "choice", "options": PETS, "reversed": True}, "has no `reversed`"),
        ({"kind": "choice", "options": ("Cat", "Cat")}, "words of its own"),
        ({"kind": "slider", "ends": ("Low",)}, "two `ends`"),
        ({"kind": "number", "minimum": 100}, "above `minimum`"),
        ({"options": PETS, "right": ("Cat",)}, "needs `check`"),
        ({"options": PETS, "check": "attention"}, "needs its right answer"),
        ({"options": PETS, "check": "attention", "right": ("cat",)}, "none of its options"),
        ({"kind": "number", "check": "eligibility", "right_range": (18, 200)}, "from 0 to 100"),
    ],
)
def test_an_item_that_cannot_be_asked_is_refused_with_the_cause(fields, cause):
    with pytest.raises(MistakesError, match=cause):
        item(**fields)


def test_a_reversed_slider_scores_from_its_other_end():
    slider = item(kind="slider", ends=("a", "b"), minimum=10, maximum=50, reversed=True)
    assert [slider.score(value) for value in (10, 20, 50)] == [50, 40, 10]


def test_several_choices_pass_only_if_exactly_the_right_ones_are_ticked():
    pets = item(kind="choices", options=PETS, check="attention", right=("Cat", "Fish"))
    replies = [Reply(chosen=ticked) for ticked in ((1, 3), (1,), (1, 2, 3), ())]
    assert [pets.failed_by(reply) for reply in replies] == [False, True, True, True]
    assert pets.in_words(replies[0]) == "Cat | Fish"


def test_only_a_reply_of_the_items_own_kind_and_range_is_accepted():
    age = item(kind="number", minimum=18, maximum=99, required=True)
    replies = [Reply(18), Reply(17), Reply(), Reply(declined=True), Reply(text="20")]
    assert [age.accepts(reply) for reply in replies] == [True, False, False, False, False]

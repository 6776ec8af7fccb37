import pytest

from study.design.wording import read_wording
from study.errors import StudyError


@pytest.fixture
def wording(tmp_path):
    def read(text):
        (tmp_path / "wording.toml").write_text(text, encoding="utf-8")
        return read_wording(tmp_path / "wording.toml")

    return read


def test_a_missing_key_takes_the_bundled_text(wording):
    words = wording('[attract]\nstart = "開始"')
    assert (words("attract.start"), words("frame.stop")) == ("開始", "Stop")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[attract]\nstrat = "Go"', "attract.strat: unknown key. Did you mean attract.start?"),
        ('[tasks.pour]\ngaol = "Pour"', "a name and a goal"),
        ("[attract]\nstart = 3", "should be text"),
        ('[attract]\nstart = " "', "is empty"),
        ('[frame]\ntime_left = "{minuten} Min."', "can use: {minutes}"),
        ('[frame]\ncode = "Ihr Code"', "must hold {code}"),
        ('[language]\ndirection = "up"', '"rtl"'),
        ('[language]\ndigits = "123"', "ten digits"),
    ],
)
def test_a_mistake_is_named(wording, text, cause):
    with pytest.raises(StudyError) as raised:
        wording(text)
    assert cause in str(raised.value)


def test_filled_in_text_is_not_read_for_further_names(wording):
    assert (
        wording("")("consent.contact", contact="{contact} %s") == "Questions? Contact {contact} %s"
    )


def test_numbers_and_direction_follow_the_script(wording):
    words = wording('[language]\ndigits = "٠١٢٣٤٥٦٧٨٩"\n[attract]\ntitle = "«كيف» robot"')
    assert words("attract.length", minutes=12) == "About ١٢ min"
    assert words.right_to_left
    assert not read_wording().right_to_left


def test_a_task_has_its_own_words_or_else_its_name(wording):
    words = wording('[tasks."pour v1.2"]\ngoal = "Fill the cup."')
    assert words.task_goal("pour v1.2") == "Fill the cup."
    assert words.task_name("open_the_door") == "Open the door"

import pytest

from study.errors import StudyError
from study.pin import read_pin, set_pin


def test_there_is_no_default_and_a_pin_is_kept_only_as_a_salted_hash(study):
    assert read_pin(study) is None
    set_pin(study, "830174629517")
    first = read_pin(study)
    set_pin(study, "830174629517")
    assert read_pin(study) != first
    assert first.matches("830174629517")
    assert not first.matches("830174629518")
    assert b"830174629517" not in (study.folder / "pin.json").read_bytes()


@pytest.mark.parametrize("digits", ["", "123", "12a4", "1234\n", "١٢٣٤", "1" * 13])
def test_a_pin_that_the_keypad_could_not_enter_is_refused(study, digits):
    with pytest.raises(StudyError, match="4 to 12 digits"):
        set_pin(study, digits)


@pytest.mark.parametrize("text", ["", "[]", '{"salt": "", "scrypt": ""}', '{"salt": 1}'])
def test_a_damaged_pin_is_refused_before_it_can_lock_anybody_out(study, text):
    (study.folder / "pin.json").write_text(text)
    with pytest.raises(StudyError, match="atrium pin"):
        read_pin(study)

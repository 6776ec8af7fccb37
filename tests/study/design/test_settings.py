import pytest
from hypothesis import given
from hypothesis import strategies as st

from study.design.presets import preset_names, preset_settings
from study.design.settings import Settings, commented_toml
from study.design.tomlfiles import MistakesError, read_toml, update_toml, validate
from study.errors import StudyError
from study.folder import Study


def edit(study, old, new):
    text = study.settings_file.read_text()
    assert old in text
    study.settings_file.write_text(text.replace(old, new, 1))


def test_the_defaults_are_the_papers_timings():
    settings = Settings()
    assert (settings.ratings.window_steps, settings.ratings.timeout_s) == (30, 5)
    assert (settings.comparisons.segment_steps, settings.comparisons.timeout_s) == (90, 15)


@pytest.mark.parametrize("preset", preset_names())
def test_a_new_study_reads_back_as_its_preset(tmp_path, preset):
    assert Study.create(tmp_path / "s", preset).settings() == preset_settings(preset)


def test_an_unknown_preset_lists_the_known_ones_and_makes_nothing(tmp_path):
    with pytest.raises(StudyError, match="charm, compare, default, mobt, quick"):
        Study.create(tmp_path / "s", "../questionnaire")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "timeout_s = 5.0",
            "timout_s = 5.0",
            "ratings.timout_s: unknown key. Did you mean timeout_s",
        ),
        ("[ratings]", "[Ratings]", "Ratings: unknown key. Did you mean ratings"),
        ("timeout_s = 5.0", "timeout_s = -1", "ratings.timeout_s: should be greater than 0"),
        ("timeout_s = 5.0", "timeout_s = nan", "ratings.timeout_s: should be a finite number"),
        ("timeout_s = 5.0", "timeout_s = 5,0", r"not valid TOML.*line \d+"),
        ("blink_hz = 2.0", "blink_hz = 3", "ratings.blink_hz: should be less than 3"),
        ("tasks = []", 'tasks = "nut"', "visit.tasks: should be a list"),
        ('["paused"]', '["paused", "moving"]', "ratings.conditions.2: should be 'paused' or"),
    ],
)
def test_a_mistake_is_named_with_its_key_and_fix(study, old, new, message):
    edit(study, old, new)
    with pytest.raises(StudyError, match=f"study.toml: .*{message}"):
        study.settings()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_settings_read_the_same_however_an_editor_saved_them(study, encoding):
    text = study.settings_file.read_text().replace("Judging robots", "Étude à Besançon")
    study.settings_file.write_text(text, encoding=encoding, newline="\r\n")
    assert study.settings() == Settings(title="Étude à Besançon")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_settings_in_another_encoding_are_refused_with_the_cause(study, encoding):
    study.settings_file.write_text('title = "Étude"', encoding=encoding)
    with pytest.raises(StudyError, match="not saved as UTF-8"):
        study.settings()


def test_a_change_keeps_the_comments(study):
    edit(study, "[ratings]", "# Agreed with the ethics board.\n[ratings]")
    before = study.settings_file.read_text()
    study.change_settings({"ratings.timeout_s": 4.0})
    assert study.settings_file.read_text() == before.replace("timeout_s = 5.0", "timeout_s = 4.0")


def test_a_wrong_change_writes_nothing(study):
    before = study.settings_file.read_bytes()
    with pytest.raises(MistakesError) as raised:
        study.change_settings({"title": "New", "comparisons.count": -1})
    assert [mistake.key for mistake in raised.value.mistakes] == ["comparisons.count"]
    assert study.settings_file.read_bytes() == before


@given(st.text(st.sampled_from("a\n\"'\\# [=é日ع🙂\t") | st.characters(codec="utf-8"), min_size=1))
def test_any_consent_text_survives_saving(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("settings") / "study.toml"
    path.write_text(commented_toml(Settings()))
    update_toml(path, Settings, {"consent.text": text})
    assert validate(Settings, read_toml(path), path).consent.text == text

from dataclasses import replace

import numpy as np

from study.check import check
from study.clips.clip import STEPS_FILE
from study.clips.steps import StepData
from tests.inputs.designs import AGREE, write_questionnaire


def test_a_new_study_has_no_problems(study):
    assert check(study).problems == []


def test_timeouts_are_not_counted_as_answers(study, add_visit):
    add_visit(study, values=(0, None, 2))
    checked = check(study)
    assert (checked.participants, checked.answers) == (1, {"ratings": 2, "comparisons": 0})


def test_every_problem_is_listed_with_its_file(study):
    cut, short, unknown, *_ = study.clips()
    cut.video.write_bytes(cut.video.read_bytes()[:5000])
    (short.folder / STEPS_FILE).write_bytes(StepData(reward=np.zeros(3)).to_bytes())
    steps = replace(StepData(), reward=np.full(unknown.steps, np.nan))
    (unknown.folder / STEPS_FILE).write_bytes(steps.to_bytes())
    (study.clips_folder / "mine.MOV").touch()
    study.settings_file.write_text("titel = 'x'")
    study.store_file.write_bytes(b"rubble" * 999)
    culprits = [cut.video, short.folder, unknown.folder, "mine.MOV", "titel", study.store_file]
    problems = check(study).problems
    assert len(problems) == len(culprits)
    assert all(str(culprit) in problem for culprit, problem in zip(culprits, problems, strict=True))


def test_a_page_after_clips_that_nobody_rates_is_a_problem(study):
    item = {"id": "safe", "text": "It felt safe.", "options": AGREE}
    write_questionnaire(study, [item], [{"id": "felt", "when": "after_clip", "items": ["safe"]}])
    assert check(study).problems == []
    study.change_settings({"ratings.rollouts": 0})
    (problem,) = check(study).problems
    assert "'felt' is never shown" in problem

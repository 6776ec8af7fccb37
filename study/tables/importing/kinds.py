"""The kinds of table that can be imported."""

from study.trials import TRIAL_KINDS

TABLE_KINDS = (*(kind.name for kind in TRIAL_KINDS), "questionnaire")

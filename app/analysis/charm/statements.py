"""What a study lacks, what its figures cannot show, and how they were made."""

from collections.abc import Iterator

import numpy as np

from app.analysis.charm.comparison import ModelComparison
from app.analysis.charm.wording import VALUE_NAMES
from app.analysis.findings import Role, Statement
from modeling.charm.evaluation import verdict
from modeling.charm.evaluation.cross_validation import ModelName
from modeling.charm.evaluation.scores import RESAMPLES
from modeling.charm.evaluation.splits import Split, clips_repeat
from modeling.charm.ratings import Ratings
from study.plurals import counted

FEWEST_RATINGS = 20
FEWEST_PEOPLE = 3
_PEOPLE_FOR_INTERVALS = 10
_MODELS = {
    ModelName.REWARD_ONLY: "is the paper's two-headed MLP on the window's reward alone",
    ModelName.CHARM: "is the paper's two-headed MLP with the questionnaire",
    ModelName.CHARM_SHUFFLED: "has the questionnaires dealt to the wrong people",
    ModelName.SCENE: "is an ensemble of small networks on the reward and motion of the rollout so "
    "far and the habits that the questionnaire predicts",
    ModelName.ADAPTIVE: "is the same kind of ensemble with the person's earlier answers too",
}


def raters(ratings: Ratings) -> int:
    return len(np.unique(ratings.person[ratings.rated]))


def too_few(ratings: Ratings) -> Statement | None:
    count, people = int(ratings.rated.sum()), raters(ratings)
    needs = [
        counted(lacking, f"more {noun}")
        for lacking, noun in (
            (FEWEST_RATINGS - count, "rating"),
            (FEWEST_PEOPLE - people, "participant"),
        )
        if lacking > 0
    ]
    if not needs:
        return None
    return Statement(
        "charm.too_few",
        Role.SHORTFALL,
        f"The oracles need {' and '.join(needs)}: they take {FEWEST_RATINGS} ratings from "
        f"{FEWEST_PEOPLE} people, and have {counted(count, 'rating')} from "
        f"{counted(people, 'participant')} to fit.",
    )


def limits(
    ratings: Ratings, comparison: ModelComparison, *, simulated: bool
) -> Iterator[Statement]:
    rated, answers = ratings.prompts[ratings.rated], ratings.questionnaires
    answered = np.isfinite(answers).any(axis=1)
    unused = [name for n, name in enumerate(VALUE_NAMES) if n not in ratings.classes[ratings.rated]]
    unrewarded, gaps = int(rated["reward"].isna().sum()), int(np.isnan(answers[answered]).sum())
    texts = {
        "simulated": simulated
        and "These participants are simulated, so nothing here is a finding about people.",
        "few_people": raters(ratings) < _PEOPLE_FOR_INTERVALS
        and f"With {raters(ratings)} people, intervals that resample them are too narrow. They "
        f"take about {_PEOPLE_FOR_INTERVALS} to be of use.",
        "unused": bool(unused)
        and f"Nobody gave the rating {' or '.join(unused)}, so the oracles will seldom give it.",
        "no_questionnaire": not answered.any()
        and "With no questionnaire answers, “charm” and “charm_shuffled” are left out.",
        "unanswered": answered.any()
        and not answered.all()
        and f"People with no questionnaire count as average on every item: {(~answered).sum():,}.",
        "gaps": gaps > 0
        and f"Items that a person skipped or was not asked count as average: {gaps:,} in all. A "
        "reworded item is a new item.",
        "no_reward": unrewarded == len(rated)
        and "The clips have no reward, so “reward_only” and the reward's statistics are left out.",
        "some_reward": 0 < unrewarded < len(rated)
        and f"Ratings whose window has no reward count as having a middling one: {unrewarded:,}.",
        "no_delay": rated["delay_s"].isna().all() and "No delay is known, so none is modelled.",
        "no_unseen": clips_repeat(comparison.ratings)
        and Split.UNSEEN not in comparison.folds
        and "People share too few clips to hold some out, so a model may have memorised them.",
        "sampled": comparison.sampled
        and f"To stay quick, the models were cross-validated on {len(comparison.ratings.people):,} "
        "people drawn at random. The other statistics use everyone.",
    }
    for key, text in texts.items():
        if text:
            yield Statement(f"charm.{key}", Role.LIMIT, str(text))


def method(comparison: ModelComparison) -> Iterator[Statement]:
    folds = {split: len(made) for split, made in comparison.folds.items()}
    splits = {
        Split.ROWS: "folds of shuffled answers (“rows”)",
        Split.PARTICIPANTS: "folds of whole people (“participants”)",
        Split.UNSEEN: "folds that hold out both people and rollouts (“unseen”)",
    }
    yield Statement(
        "charm.method",
        Role.METHOD,
        f"Oracles were cross-validated on {comparison.ratings.rated.sum():,} ratings of full "
        f"windows from {raters(comparison.ratings):,} people (seed {comparison.seed}), with "
        f"{' and '.join(f'{count} {splits[split]}' for split, count in folds.items())}. Scaling "
        "and the delays' Box-Cox transform were fitted to training folds alone. "
        + "".join(f"“{m}” {words}. " for m, words in _MODELS.items() if m in comparison.models)
        + f"Intervals are percentiles of {RESAMPLES:,} resamplings of people, with the fits fixed.",
    )
    if ModelName.CHARM in comparison.models:
        yield Statement(
            "charm.test",
            Role.METHOD,
            "The questionnaire was tested by predicting a person's leniency, use of the extremes "
            "and sensitivity to the robot from the other people's answers by ridge regression, "
            f"against {verdict.SHUFFLES} shuffles. Its detectable effect has {verdict.POWER:.0%} "
            f"power at the {verdict.LEVEL:.0%} level. It is said to have no useful effect only if "
            f"{verdict.USEFUL_SHARE:.0%} of the variance between people is ruled out. "
            "The test is linear, so it "
            "can miss an effect that exists only in combinations of items.",
        )
    if {ModelName.REWARD_ONLY, ModelName.CHARM} & set(comparison.models):
        yield Statement(
            "charm.mlp",
            Role.DEPARTURE,
            "The paper does not give its MLP's size or training. Here it has 128 and 64 hidden "
            "units and is trained with AdamW, and the logarithms of the class weights are taken "
            "off its outputs before it predicts. Binary accuracy comes from the five "
            "probabilities, where the paper fits a separate model.",
        )
    if ModelName.REWARD_ONLY in comparison.models:
        yield Statement(
            "charm.levels",
            Role.DEPARTURE,
            "The paper does not say how it puts the reward on the ratings' scale. Here each fifth "
            "of a task's rewards is one level.",
        )

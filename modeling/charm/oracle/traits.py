"""From a questionnaire to a person's habits of rating, judged on people left out of the fit."""

from dataclasses import dataclass

import numpy as np

from modeling.charm.ratings import VALUES, Question, Ratings
from modeling.charm.scaling import Standardizer

HABITS = ("leniency", "use of the extremes", "sensitivity to the robot", "delay")
FEWEST_PEOPLE = 8
_PENALTIES = np.array([0.3, 1.5, 8, 40])  # Times the number of columns.


def habits(ratings: Ratings, scenes: np.ndarray, delays: np.ndarray) -> np.ndarray:
    """(people, HABITS): how each departs from what the scaled `scenes` lead one to expect.

    NaN for someone with no rating. A few ratings say little, so they are shrunk towards 0.
    """
    rated, people = ratings.rated, len(ratings.people)
    person, value = ratings.person[rated], VALUES[ratings.classes[rated]]
    scenes = scenes[rated] - scenes[rated].mean(axis=0)
    answers = np.column_stack([value, np.abs(value), np.nan_to_num(delays[rated])])
    answers -= answers.mean(axis=0)
    gram = scenes.T @ scenes + 30 * np.eye(scenes.shape[1])
    expected = scenes @ np.linalg.solve(gram, scenes.T @ answers)
    surprise, count = answers - expected, np.bincount(person, minlength=people)
    leniency, extremes, delay = (np.bincount(person, c, people) / (count + 2) for c in surprise.T)
    following = (surprise[:, 0] - leniency[person]) * expected[:, 0]
    sensitivity = np.bincount(person, following, people) / (count + 2)
    return np.where(count > 0, [leniency, extremes, sensitivity, delay], np.nan).T


def scale_loadings(questions: tuple[Question, ...]) -> np.ndarray:
    """(questions, columns): each item alone, then each scale's items summed the right way up."""
    scales = sorted({question.scale for question in questions})
    sums = np.zeros((len(questions), len(scales)))
    for row, question in enumerate(questions):
        sums[row, scales.index(question.scale)] = -1 if question.reversed else 1
    return np.hstack([np.eye(len(questions)), sums / np.sqrt(np.abs(sums).sum(axis=0))])


class LeaveOneOut:
    """Ridge regressions on one centred design (people, columns), at each of a few penalties."""

    def __init__(self, design: np.ndarray) -> None:
        self._left, self._sizes, self._right = np.linalg.svd(design, full_matrices=False)
        self._damped = self._sizes**2 + _PENALTIES[:, None] * design.shape[1]
        self._kept = self._sizes**2 / self._damped
        self._leverage = self._kept @ self._left.T**2 + 1 / len(design)

    def errors(self, targets: np.ndarray) -> np.ndarray:
        """(penalties, people, targets): each person's error under the fit to the others."""
        centred = targets - targets.mean(axis=0)
        fitted = self._left @ (self._kept[..., None] * (self._left.T @ centred))
        return (centred - fitted) / (1 - self._leverage[..., None])

    def explained(self, targets: np.ndarray) -> np.ndarray:
        """(penalties, targets): the share of squared error saved over the others' mean."""
        people = len(targets)
        unaided = targets.var(axis=0) * people**3 / (people - 1) ** 2
        saved = unaided - (self.errors(targets) ** 2).sum(axis=1)
        return saved / np.where(unaided > 1e-12, unaided, np.inf)

    def coefficients(self, target: np.ndarray, penalty: int) -> np.ndarray:
        return self._right.T @ (self._sizes / self._damped[penalty] * (self._left.T @ target))


@dataclass(frozen=True)
class Traits:
    """A regression of people's habits of rating on their questionnaires.

    Predicts habits from answers. A habit that they do not predict for new people stays at 0.

    `mixing` (questions, questions) has the answers' covariance, so that people can be drawn
    although nobody's own answers are kept. `bounds` is (2, questions).
    """

    scale: Standardizer
    coefficients: np.ndarray
    mixing: np.ndarray
    bounds: np.ndarray

    @classmethod
    def fit(cls, ratings: Ratings, observed: np.ndarray) -> tuple["Traits", np.ndarray]:
        """Also gives (people, HABITS) as predicted without each person, for training on."""
        answers = ratings.questionnaires
        usable = usable_people(ratings, observed)
        scale = Standardizer.fit(answers[usable])
        scores = scale(answers[usable])
        coefficients, held_out = np.zeros((answers.shape[1], len(HABITS))), np.zeros_like(observed)
        if len(scores) >= FEWEST_PEOPLE:
            loadings = scale_loadings(ratings.questions)
            ridge = LeaveOneOut(scores @ loadings)
            targets = Standardizer.fit(observed[usable])(observed[usable])
            explained, errors = ridge.explained(targets), ridge.errors(targets)
            for habit, penalty in enumerate(explained.argmax(axis=0)):
                # About what luck alone reaches one time in twenty.
                if explained[penalty, habit] > 4 / len(scores):
                    target = targets[:, habit]
                    coefficients[:, habit] = loadings @ ridge.coefficients(target, penalty)
                    held_out[usable, habit] = target - errors[penalty, :, habit]
        deviations = scores / np.where(scale.gain > 0, scale.gain, 1)
        variances, axes = np.linalg.eigh(deviations.T @ deviations / max(len(scores), 1))
        given = np.where(np.isnan(answers), scale.centre, answers)
        bounds = np.array([given.min(axis=0), given.max(axis=0)]).round()
        return cls(scale, coefficients, axes * np.sqrt(variances.clip(0)), bounds), held_out

    def __call__(self, answers: np.ndarray) -> np.ndarray:
        return self.scale(answers) @ self.coefficients

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        drawn = self.scale.centre + self.mixing @ rng.standard_normal(len(self.mixing))
        return drawn.round().clip(*self.bounds)


def usable_people(ratings: Ratings, observed: np.ndarray) -> np.ndarray:
    """Who has both answered an item and given a rating."""
    return np.isfinite(ratings.questionnaires).any(axis=1) & np.isfinite(observed[:, 0])

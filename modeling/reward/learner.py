"""The reward for a given number of objectives: from nothing, or from where it left off."""

from dataclasses import replace

import numpy as np

from modeling.errors import ModelError
from modeling.inference.convergence import Convergence
from modeling.mobt.learner import KEPT_DRAWS, Learner, check_objectives, fit_subsets
from modeling.mobt.likelihood import to_coordinates
from modeling.mobt.posterior.orientation import oriented
from modeling.reward.answers import Answers
from modeling.reward.crowd import Crowd
from modeling.reward.estimation.batches import Batch, batches_of
from modeling.reward.estimation.estimate import Estimate
from modeling.reward.estimation.layout import Layout
from modeling.reward.estimation.population import Relevance
from modeling.reward.model import Reward
from modeling.reward.people import People
from modeling.threads import one_thread

_MOST_STEPS, _QUICK_STEPS, _UPDATE_STEPS = 60, 15, 3
_TOLERANCE, _QUICK_TOLERANCE = 0.03, 0.1
# The fit starts on about this many people, and takes only its last steps on everyone.
_FIRST_PEOPLE = 250
_LAST_STEPS = 8
_START_ROWS = 3_000
_RESTART_GROWTH = 1.5
# Up to this many parameters the prior's settings are sampled. Beyond, they are the likeliest.
_MOST_SAMPLED = 64


class RewardLearner:
    """A fit that carries on from its last call, and turns each new model to face the last."""

    def __init__(self, objectives: int = 1, *, seed: int = 0) -> None:
        check_objectives(objectives)
        self.objectives, self._seed = objectives, seed
        self.model: Reward | None = None
        self._pooled = Learner(objectives, seed=seed)
        self._estimate: Estimate | None = None
        self._learned: Answers | None = None
        self._answers_at_start = 0

    @one_thread()
    def update(self, answers: Answers, *, converge: bool = False) -> Reward:
        """A quick model or, with `converge`, one that is checked.

        If these answers include those of the last call, a few new ones cost a few steps. If any is
        gone, the fit starts from nothing.
        """
        comparisons = answers.comparisons
        if comparisons is None and self.objectives > 1:
            raise ModelError("Ratings alone show one objective. Only comparisons can show more.")
        if comparisons and not (answers.has_people or answers.ratings or answers.basis):
            self._estimate = None
            self.model = Reward.of_pooled(self._pooled.update(comparisons, converge=converge))
            return self.model
        estimate = self._carried_on(answers)
        steps = _UPDATE_STEPS if estimate else _QUICK_STEPS
        self._estimate = None
        if estimate is None:
            estimate, self._answers_at_start = self._started(answers), answers.count
        batches = batches_of(answers, estimate.layout, pooled=not answers.has_people)
        if estimate.spread.is_pooled:
            estimate = estimate.for_people(np.full(sum(len(b.people) for b in batches), -1))
        tolerance = _TOLERANCE if converge else _QUICK_TOLERANCE
        is_fresh, steps = steps == _QUICK_STEPS, _MOST_STEPS if converge else steps
        if answers.has_people and (ratio := len(answers.people) // _FIRST_PEOPLE) > 1:
            if is_fresh:
                estimate = _iterated(estimate, batches[::ratio], steps, tolerance)
            # A mean on very many people is sharper than anyone needs.
            steps, tolerance = min(steps, _LAST_STEPS), tolerance * ratio
        estimate = _iterated(estimate, batches, steps, tolerance)
        model = self._drawn(estimate, answers, converge)
        if converge:
            model = replace(model, settled=estimate.change < 3 * tolerance)
        self.model = oriented(model, comparisons, self.model) if comparisons else model
        self._estimate, self._learned = estimate, answers
        return self.model

    def _carried_on(self, answers: Answers) -> Estimate | None:
        last, learned = self._estimate, self._learned
        if last is None or learned is None or not _includes(answers, learned):
            return None
        if answers.count > _RESTART_GROWTH * self._answers_at_start:
            return None
        numbers = {name: number for number, name in enumerate(learned.people)}
        earlier = [numbers.get(name, -1) for name in answers.people]
        return last if last.spread.is_pooled else last.for_people(np.array(earlier))

    def _started(self, answers: Answers) -> Estimate:
        layout = Layout.of(answers, self.objectives)
        mean = layout.join(
            np.zeros((layout.rows, len(answers.terms))),
            np.array([habit.centre for habit in layout.habits]),
        )
        weights, habits = layout.split(mean)
        if comparisons := answers.comparisons:
            counts = comparisons.outcome_counts() + 0.3
            habits[1:3] = np.log(counts[2:] / counts[:2].mean())
            if self.objectives > 1:
                # Conflict has many modes, and the pooled fit's chains know how to find a good one.
                rows = np.arange(
                    0, len(comparisons.counts), len(comparisons.counts) // _START_ROWS + 1
                )
                few = comparisons.take(rows)
                (pooled,) = fit_subsets(few, few.counts[None], self.objectives, seed=self._seed)
                coordinates = to_coordinates(self.objectives) @ pooled.term_weights
                np.divide(
                    coordinates,
                    layout.per_unit,
                    weights[: self.objectives],
                    where=layout.per_unit > 0,
                )
                habits[1:3] = pooled.alpha, pooled.beta
        terms, basis = answers.terms, answers.basis
        relevance = (
            Relevance.of_steps(basis, len(terms.extras)) if basis else Relevance.of_terms(terms)
        )
        return Estimate.initial(
            layout, relevance, mean, len(answers.people), not answers.has_people
        )

    def _drawn(self, estimate: Estimate, answers: Answers, converge: bool) -> Reward:
        rng, population = np.random.default_rng(self._seed), estimate.population
        settings = estimate.settings[None]
        convergence: Convergence | None = None
        if converge and estimate.layout.size <= _MOST_SAMPLED:
            settings, convergence = population.drawn_settings(estimate.settings, rng)
            settings = rng.permutation(settings)[:KEPT_DRAWS]
        stretches = np.ones((len(settings), KEPT_DRAWS // len(settings)))
        if not estimate.spread.is_pooled:
            # The spread was estimated from so many people, which calls for Student's tails.
            degrees = np.count_nonzero(answers.answers_by_person)
            stretches /= np.sqrt(rng.chisquare(degrees, stretches.shape) / degrees)
        draws = population.draws(settings, stretches, rng).reshape(-1, estimate.layout.size)
        draws += population.means(settings).mean(axis=0) - draws.mean(axis=0)
        crowd = Crowd(estimate.layout, draws, estimate.spread, np.eye(self.objectives))
        people = None
        if not estimate.spread.is_pooled:
            people = People(
                answers.people,
                answers.answers_by_person,
                crowd,
                estimate.beliefs,
                estimate.memberships,
            )
        return replace(Reward.of_crowd(crowd, answers), convergence=convergence, people=people)


def _iterated(estimate: Estimate, batches: list[Batch], steps: int, tolerance: float) -> Estimate:
    for _ in range(steps):
        if (estimate := estimate.improved(batches)).change < tolerance:
            break
    return estimate


def _includes(answers: Answers, learned: Answers) -> bool:
    """Whether the same model serves both, and nobody's answers are fewer than they were."""

    def shape(each: Answers) -> tuple[object, ...]:
        outcomes = each.comparisons and tuple(each.comparisons.outcome_counts() > 0)
        tasks = each.ratings and set(each.ratings.tasks.tolist())
        return each.terms, id(each.basis), each.has_people, outcomes, tasks

    now = dict(zip(answers.people, answers.answers_by_person, strict=True))
    before = zip(learned.people, learned.answers_by_person, strict=True)
    if shape(answers) != shape(learned) or any(now.get(name, 0) < count for name, count in before):
        return False
    if answers.comparisons and learned.comparisons:
        return answers.comparisons.includes(learned.comparisons)
    return True

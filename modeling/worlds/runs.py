"""Single runs of the experiments. Each is a pure function, so that a sweep can cache it.

The curves of test KL take hundreds of fits, so those are quick ones, with no check of convergence.
"""

from dataclasses import replace

import numpy as np

from modeling.mobt import Learner, Model, choose_objectives, fit, fit_as_published
from modeling.mobt.active import CANDIDATES, choose_pairs
from modeling.mobt.baselines import BASELINES, Baseline, Family
from modeling.mobt.comparisons import Comparisons
from modeling.mobt.evaluation.diagnosis import parameter_count
from modeling.mobt.likelihood import conflict_of, divergence
from modeling.mobt.posterior.intervals import Uncertainty, conflict_index
from modeling.mobt.posterior.orientation import align
from modeling.mobt.terms import Differences
from modeling.worlds import lqr
from modeling.worlds.teachers import (
    EXPERT,
    Teacher,
    ask_crowd,
    crowd_probabilities,
    simulated_person,
)
from modeling.worlds.world import World

TEST_PAIRS = 2_000
PAIRS_A_PERSON = 25
_COVERED_PAIRS = 100
_POPULATION = 200
_BATCH = 50
_RANDOM_IN_A_BATCH = 10

Result = dict[str, float]


def accuracy(
    world: World,
    seed: int,
    pairs: int,
    labels: int = 1,
    teacher: Teacher = EXPERT,
    learn_mistakes: bool = False,
) -> Result:
    """Each method's test KL from the rational expert, and the floor p / 2N."""
    rng = np.random.default_rng([seed, pairs, labels])
    answers, objectives = teacher.ask(world, pairs, rng, labels), len(world.objectives)
    test = world.random_pairs(TEST_PAIRS, rng)
    ours = Learner(objectives, learn_mistakes=learn_mistakes, seed=seed).update(answers)
    rank = int(np.linalg.matrix_rank(world.differences(test)))
    return {
        "ours": _test_kl(ours, world, test),
        "paper": _test_kl(fit_as_published(answers, objectives, seed=seed), world, test),
        "floor": parameter_count(objectives, rank) / (2 * answers.answers),
        "learned_rate": ours.mistake_rate,
    }


def recovered_rewards(world: World, seed: int, pairs: int) -> dict[str, np.ndarray]:
    """Each method's weights. MOBT's are turned to face the truth, and a baseline has one row."""
    answers, count = EXPERT.ask(world, pairs, np.random.default_rng(seed)), len(world.objectives)
    models = {
        "ours": fit(answers, count, seed=seed),
        "paper": fit_as_published(answers, count, seed=seed),
    }
    return {
        **{name: align(m.weights, world.weights, answers.probe()) for name, m in models.items()},
        **{str(baseline): baseline.fit(answers).weights[None] for baseline in BASELINES},
    }


def lqr_fronts(world: World, seed: int, pairs: int) -> dict[str, np.ndarray]:
    answers = EXPERT.ask(world, pairs, np.random.default_rng([seed, pairs]))
    return {
        "ours": lqr.induced_front(fit(answers, 2, seed=seed).weights),
        "paper": lqr.induced_front(fit_as_published(answers, 2, seed=seed).weights),
    }


def objective_count(world: World, seed: int, pairs: int) -> Result:
    answers = EXPERT.ask(world, pairs, np.random.default_rng([seed, pairs]))
    return _counted(answers, world, seed)


def coverage(world: World, seed: int, pairs: int) -> Result:
    rng = np.random.default_rng([seed, pairs])
    answers = EXPERT.ask(world, pairs, rng)
    test = world.differences(world.random_pairs(_COVERED_PAIRS, rng))
    return _covered(fit(answers, len(world.objectives), seed=seed), answers, world.truth, test)


def crowd(world: World, seed: int, pairs: int) -> Result:
    """With people who differ, the truth is their mean answer, and the MOBT model closest to it."""
    rng = np.random.default_rng([seed, pairs])
    answers = ask_crowd(world, pairs // PAIRS_A_PERSON, PAIRS_A_PERSON, rng)
    objectives, test = len(world.objectives), world.random_pairs(TEST_PAIRS // 2, rng)
    population = [simulated_person(world, rng) for _ in range(_POPULATION)]
    true, differences = crowd_probabilities(population, test), world.differences(test)
    closest = fit(world.comparisons(test, (true * 1_000).round()), objectives, seed=seed)
    ours = fit(answers, objectives, seed=seed)
    paper = fit_as_published(answers, objectives, seed=seed)
    few = differences[:_COVERED_PAIRS]
    unwidened = _covered(ours, replace(answers, participants=None), closest, few)
    return {
        "ours": divergence(true, ours.probabilities(differences)),
        "paper": divergence(true, paper.probabilities(differences)),
        **_covered(ours, answers, closest, few),
        "unwidened": float(np.mean(list(unwidened.values()))),
        **_counted(answers, world, seed),
    }


def without_conflict(world: World, seed: int, pairs: int) -> Result:
    """Expected log loss on new people, where nobody ever answers `incomparable`."""
    rng = np.random.default_rng([seed, pairs])
    world = replace(world, beta=-np.inf)
    answers = ask_crowd(world, pairs // PAIRS_A_PERSON, PAIRS_A_PERSON, rng)
    test = world.random_pairs(TEST_PAIRS, rng)
    population = [simulated_person(world, rng) for _ in range(_POPULATION)]
    true = crowd_probabilities(population, test)[:, :3]
    davidson = Baseline(Family.DAVIDSON)
    predicted = {
        "ours": fit(answers, seed=seed).probabilities(world.differences(test)),
        "davidson": davidson.fit(answers, penalty=0.0).probabilities(world.differences(test)),
        "penalised": davidson.fit(answers).probabilities(world.differences(test)),
    }
    return {k: float(-(true * np.log(p[:, :3])).sum(axis=1).mean()) for k, p in predicted.items()}


def active_learning(world: World, seed: int, pairs: int) -> dict[str, dict[int, float]]:
    """Test KL by the number of labels: chosen up to `pairs`, and random up to 3 times that."""
    rng = np.random.default_rng([seed, pairs])
    objectives, test = len(world.objectives), world.random_pairs(TEST_PAIRS, rng)
    learner = Learner(objectives, seed=seed)
    asked = world.random_pairs(_BATCH, rng)
    tally = EXPERT.answer(world, asked, rng)
    active = {}
    while True:
        model = learner.update(world.comparisons(asked, tally))
        if len(asked) in (pairs // 4, pairs // 2, pairs):
            active[len(asked)] = _test_kl(model, world, test)
        if len(asked) >= pairs:
            break
        candidates = world.random_pairs(CANDIDATES, rng)
        best = choose_pairs(model, world.differences(candidates), _BATCH - _RANDOM_IN_A_BATCH)
        batch = np.concatenate([candidates[best], world.random_pairs(_RANDOM_IN_A_BATCH, rng)])
        asked = np.concatenate([asked, batch])
        tally = np.concatenate([tally, EXPERT.answer(world, batch, rng)])
    random = {
        size: _test_kl(
            Learner(objectives, seed=seed).update(EXPERT.ask(world, size, rng)), world, test
        )
        for size in (pairs // 8, pairs // 4, pairs // 2, pairs, 2 * pairs, 3 * pairs)
    }
    return {"active": active, "random": random}


def _test_kl(model: Model, world: World, test: np.ndarray) -> float:
    predicted = model.probabilities(world.differences(test), mistakes=False)
    return divergence(world.probabilities(test), predicted)


def _counted(answers: Comparisons, world: World, seed: int) -> Result:
    choice = choose_objectives(answers, seed=seed)
    is_right = choice.objectives == len(world.objectives)
    return {
        "right": is_right,
        "settled": choice.is_settled,
        "settled_wrongly": choice.is_settled and not is_right,
    }


def _covered(model: Model, answers: Comparisons, truth: Model, test: Differences) -> Result:
    """The share of each kind of identified quantity that its 90% interval covers."""

    def identified(model: Model) -> dict[str, np.ndarray]:
        coordinates = np.hstack([block for _, block in model.drawn_coordinates(test)])
        index = conflict_index(model, test, np.ones(test.shape[0]))
        return {
            "quality": coordinates[0].T,
            "conflict": conflict_of(coordinates).T,
            "offsets": np.column_stack([model.alpha_draws, model.beta_draws, index]),
        }

    uncertainty, true = Uncertainty(model, answers), identified(truth)
    covered = {}
    for name, draws in identified(model).items():
        interval, value = uncertainty.interval(draws), true[name].mean(axis=0)
        covered[name] = float(np.mean((interval.low <= value) & (value <= interval.high)))
    return covered

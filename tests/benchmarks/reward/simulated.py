"""The reward on simulated people: what ratings gain, what careless people cost, and coverage.

Run as `python -m tests.benchmarks.reward.simulated [PART...]`. The world is the default study's:
the bundled clips' features, 15 comparisons and 30 ratings a visit. Times are CPU times.
"""

import resource
import sys
import tempfile
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from app.analysis.reward.reading import RewardReader
from app.simulation import simulate
from modeling.mobt import Learner
from modeling.reward import RewardLearner, fit_reward
from modeling.reward.fitting import HeldOut, choose_objectives
from modeling.worlds.crowds import SimulatedCrowd
from modeling.worlds.teachers import simulated_person
from modeling.worlds.world import World, scaled_to_spread
from study.clips.steps import StepData
from study.folder import Study

FIRST_SEED = 1_000


@cache
def bundled():
    """Each clip's features (steps, features), less their task's mean; and their names."""
    with tempfile.TemporaryDirectory() as scratch:
        clips = Study.create(Path(scratch) / "study").clips()
        features = [StepData.from_bytes(clip.read_step_bytes()).features for clip in clips]
    steps = [np.column_stack(list(each.values())).astype(float) for each in features]
    tasks = [clip.task for clip in clips]
    means = {
        task: np.vstack([own for own, its in zip(steps, tasks, strict=True) if its == task]).mean(0)
        for task in tasks
    }
    return [own - means[task] for own, task in zip(steps, tasks, strict=True)], tuple(features[0])


def cut(length):
    clips = bundled()[0]
    return np.array(
        [c[i : i + length] for c in clips for i in range(0, len(c) - length + 1, length)]
    )


def worlds(count, objectives=2):
    """A world with a reward of its own, a crowd that rates and compares in it, and a generator."""
    segments, crowd = cut(90), SimulatedCrowd(ratings=30, windows=cut(30).sum(axis=1))
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        rng = np.random.default_rng(seed)
        weights = rng.normal(size=(objectives, 6)) / segments.sum(axis=1).std(axis=0)
        weights = scaled_to_spread(weights, segments)
        yield World("", bundled()[1], ("",) * objectives, segments, weights), crowd, rng


def average_quality(world):
    rng = np.random.default_rng(0)
    return np.mean(
        [simulated_person(world, rng).weights.mean(axis=0) for _ in range(1_000)], axis=0
    )


def error(answers, world, truth):
    """The mean squared error of a pair's difference in overall quality."""
    weights = RewardLearner(len(world.weights)).update(answers).weights.mean(axis=0)
    return 2 * (world.totals @ (weights - truth)).var()


def ratings():
    errors, raters, sizes = [], [], (20, 40, 80, 160)
    for world, crowd, rng in worlds(10):
        (answers, _), truth = crowd.ask(world, sizes[-1], rng), average_quality(world)
        rated, first = answers.ratings, lambda n, a=answers: a.of_people(np.arange(sizes[-1]) < n)
        repeats = (rated.levels == rated.previous)[rated.previous >= 0].mean()
        raters.append([np.corrcoef(rated.shown @ truth, rated.levels)[0, 1], repeats])
        alone = [error(replace(first(n), ratings=None), world, truth) for n in sizes]
        errors.append([*alone, *(error(first(n), world, truth) for n in sizes[:2])])
    alone, both = np.split(np.mean(errors, axis=0), [len(sizes)])
    needed = np.exp(np.interp(-np.log(both), -np.log(alone), np.log(sizes)))
    print("Raters: r = {:.2f} with the reward, {:.0%} repeats".format(*np.mean(raters, axis=0)))
    print(f"Squared error at {sizes} visits: {alone.round(3)} alone, {both.round(3)} with ratings")
    print(f"Visits for the same error: {(sizes[:2] / needed).round(2)}×")


def careless():
    errors, flags = [], []
    for world, crowd, rng in worlds(6):
        truth, other = average_quality(world), rng.normal(size=6) / world.totals.std(axis=0)
        covariance, quality = np.cov(world.totals.T), world.weights.mean(axis=0)
        other -= quality * (other @ covariance @ quality) / (quality @ covariance @ quality)
        row = []
        for follow in other, np.zeros(6):
            answers, _ = replace(crowd, ratings_follow=follow).ask(world, 40, rng)
            row.append([error(a, world, truth) for a in (answers, replace(answers, ratings=None))])
        for count in 30, 0:
            answers, _ = replace(crowd, ratings=count, random_share=0.2).ask(world, 40, rng)
            careful = answers.of_people(np.arange(40) < 32)
            row.append([error(a, world, truth) for a in (answers, careful)])
            mixed = replace(crowd, ratings=count, random_share=0.1, contrary_share=0.1)
            flagged = RewardLearner(2).update(mixed.ask(world, 40, rng)[0]).people.flagged
            flags.append([part.mean() for part in np.split(flagged, [4, 36])])
        errors.append(row)
    names = "Ratings of another reward", "Ratings of nothing", "A fifth random", "  with no ratings"
    for name, (given, removed) in zip(names, np.mean(errors, axis=0), strict=True):
        print(f"{name}: {given / removed:.2f}× the error with those rows removed")
    for name, shares in ("With ratings", flags[::2]), ("With none", flags[1::2]):
        said = "{:.1%} of the contrary, {:.1%} of the ordinary, {:.0%} of the random"
        print(f"{name}, flagged:", said.format(*np.mean(shares, axis=0)))


def coverage():
    for people, count in (10, 30), (40, 30), (40, 0):
        covered = []
        for world, crowd, rng in worlds(8):
            answers, own = replace(crowd, ratings=count).ask(world, people, rng)
            reward = fit_reward(answers, 2)
            draws = [reward.term_draws, *map(reward.people.term_draws, range(10))]
            low, high = np.quantile(np.mean(draws, axis=2), [0.05, 0.95], axis=1)
            truth = np.vstack([average_quality(world), own[:10].mean(axis=1)])
            inside = (low <= truth) & (truth <= high)
            covered.append([inside[0].mean(), inside[1:].mean()])
        said = "{:.0%} of the population's weights, {:.0%} of a person's"
        print(f"{people} visits, {count} ratings each:", said.format(*np.mean(covered, axis=0)))


def objectives():
    for count, runs in (1, 20), (2, 3):
        asked = (replace(c, ratings=0).ask(w, 50, rng)[0] for w, c, rng in worlds(runs, count))
        choices = [choose_objectives(answers) for answers in asked]
        second = sum(choice.objectives > 1 for choice in choices)
        settled = sum(choice.objectives > 1 and not choice.could_be_fewer for choice in choices)
        print(
            f"{count} true, {runs} runs: a second is chosen in {second}, and is sure in {settled}"
        )


def agreeing():
    excess = []
    for world, crowd, rng in worlds(10):
        crowd = replace(crowd, ratings=0, differ=False)
        answers, test = (crowd.ask(world, people, rng)[0] for people in (40, 100))
        reward, pooled = RewardLearner(2).update(answers), Learner(2).update(answers.comparisons)
        personal = test.comparisons.log_loss(reward.personal_probabilities(test))
        losses = personal, reward.log_loss(test.comparisons)
        excess.append(np.subtract(losses, pooled.log_loss(test.comparisons)))
    said = "Where people agree, loss over the pooled fit: {:+.4f} personal, {:+.4f} unknown"
    print(said.format(*np.mean(excess, axis=0)))


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def speed(sizes=(50, 5_000)):
    [(world, crowd, rng)] = worlds(1)
    for people in sizes:
        answers, _ = crowd.ask(world, people, rng)
        reward, seconds = timed(lambda answers=answers: fit_reward(answers))
        _, more = timed(lambda a=answers, r=reward: HeldOut.of(a, r.objectives))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
        print(f"{people} visits: {seconds:.1f} s, and {more:.1f} s to hold out; {peak:.0f} MiB")
    with tempfile.TemporaryDirectory() as scratch:
        study = Study.create(Path(scratch) / "study")
        reader, learner, times = RewardReader(study), RewardLearner(2), []
        for people in 200, 1, 1, 1:
            list(simulate(study, people))
            times.append(timed(lambda: learner.update(reader.read().answers))[1])
    print(
        f"Reading a study of 200 visits and updating after one more: {np.median(times[1:]):.2f} s"
    )


PARTS = ratings, careless, coverage, objectives, agreeing, speed

if __name__ == "__main__":
    for part in PARTS:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
            sys.stdout.flush()

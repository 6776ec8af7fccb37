"""Kinds of oracle compared on inner folds: `python -m tests.benchmarks.charm_candidates STUDY`.

One outer fold of people is set aside, and five inner folds of the rest score each kind.
"""

import sys
import time

import numpy as np
import torch
from sklearn.ensemble import HistGradientBoostingClassifier

from app.analysis.charm.reading import StudyRatings
from modeling.charm.evaluation.cross_validation import ModelName, cross_validate
from modeling.charm.evaluation.scores import Predictions, score
from modeling.charm.evaluation.splits import Split, make_folds
from modeling.charm.fitting import finish
from modeling.charm.oracle.encoding import Encoder
from modeling.charm.oracle.traits import HABITS
from study.folder import Study

SEED = 1


def inputs_of(ratings, fold, *, adaptive=True):
    encoder, habits = (
        Encoder.fit(ratings.showing_only(fold.train)),
        np.zeros((len(ratings.people), len(HABITS))),
    )
    return encoder.inputs(ratings, np.arange(len(ratings)), habits, adaptive=adaptive)


def ordinal(ratings, fold):
    """Cumulative logits, placed and spread by the scene and a state: the fading averages."""
    x, train = torch.tensor(inputs_of(ratings, fold)), fold.train & ratings.rated
    weights = torch.zeros(x.shape[1], 2, requires_grad=True)
    cuts = torch.zeros(4, requires_grad=True)

    def chances(rows):
        place, spread = (rows @ weights).T[..., None]
        below = torch.sigmoid(
            (cuts.exp().cumsum(0) - 3 * cuts[0].exp() - place) / spread.clamp(-3, 3).exp()
        )
        return below.diff(prepend=torch.zeros(len(rows), 1), append=torch.ones(len(rows), 1)) + 1e-6

    seen, given = x[train], torch.tensor(ratings.classes[train])
    optimiser = torch.optim.LBFGS([weights, cuts], max_iter=150, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        penalty = (weights.square() * torch.tensor([10, 100])).sum() / len(given)
        value = torch.nn.functional.nll_loss(chances(seen).log(), given) + penalty
        value.backward()
        return value

    optimiser.step(loss)
    return chances(x[fold.test]).detach().numpy()


def trees(ratings, fold):
    x, train = inputs_of(ratings, fold), fold.train & ratings.rated
    model = HistGradientBoostingClassifier(
        learning_rate=0.06,
        max_leaf_nodes=8,
        max_bins=32,
        max_features=0.2,
        l2_regularization=10,
        random_state=SEED,
    )
    return model.fit(x[train], ratings.classes[train]).predict_proba(x[fold.test])


def recurrent(ratings, fold, steps=120):
    """A GRU over each person's windows, fed the scene and the previous answer."""

    def by_person(values, filler=0):
        parts = [torch.tensor(values[ratings.person == n]) for n in range(len(ratings.people))]
        return torch.nn.utils.rnn.pad_sequence(parts, batch_first=True, padding_value=filler)

    torch.manual_seed(SEED)
    scenes = by_person(inputs_of(ratings, fold, adaptive=False))
    last = by_person(2 * np.eye(6, dtype="f")[ratings.previous_classes])
    given, nn = by_person(np.where(ratings.rated, ratings.classes, -100), -100), torch.nn
    see = nn.Sequential(nn.Dropout(0.2), nn.Linear(scenes.shape[-1], 24), nn.ReLU())
    memory, head = nn.GRU(30, 32, batch_first=True), nn.Linear(62, 5)
    optimiser = torch.optim.AdamW(
        nn.ModuleList([see, memory, head]).parameters(), 0.015, weight_decay=0.5
    )
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.05, steps)

    def logits(people):
        now = torch.cat([see(scenes[people]), last[people]], -1)
        return head(torch.cat([memory(now)[0], now], -1))

    rng, known = np.random.default_rng(SEED), np.unique(ratings.person[fold.train])
    for _ in range(steps):
        people = rng.permutation(known)[:18]
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits(people).mT, given[people]).backward()
        optimiser.step()
        schedule.step()
    see.eval()
    new = np.unique(ratings.person[fold.test])
    return logits(new)[by_person(fold.test, False)[new]].softmax(-1).detach().numpy()


def network(ratings, fold):
    found = finish(cross_validate(ratings, ModelName.ADAPTIVE, [fold], SEED))
    return found.probabilities[fold.test]


def main(folder):
    torch.set_num_threads(1)
    everyone = StudyRatings.of(Study.open(folder)).with_scenes()
    ratings = everyone.take(make_folds(everyone, Split.PARTICIPANTS, SEED)[0].train)
    found = {}

    def show(name, chances, note=""):
        scores = score(ratings, Predictions(chances, np.full((len(ratings), 2), np.nan)))
        print(
            f"{name:20} {scores.accuracy.value:.1%}  log loss {scores.log_loss.value:.3f}  {note}"
        )

    for kind in (ordinal, recurrent, trees, network):
        found[kind], start = np.full((len(ratings), 5), np.nan), time.process_time()
        for fold in make_folds(ratings, Split.PARTICIPANTS, SEED, 5):
            found[kind][fold.test] = kind(ratings, fold)
        show(kind.__name__, found[kind], f"{time.process_time() - start:.0f} s")
    show("network and trees", (found[network] + found[trees]) / 2)
    show("all four", sum(found.values()) / len(found))


if __name__ == "__main__":
    main(sys.argv[1])

"""Fitting an oracle."""

from collections.abc import Generator

import numpy as np
import scipy

from modeling.charm.descent import BATCH, AdamW, Weights, batches, descend
from modeling.charm.fitting import FitProgress
from modeling.charm.oracle import loss, network
from modeling.charm.oracle.effects import SharedClips
from modeling.charm.oracle.encoding import RECALLED, Encoder
from modeling.charm.oracle.model import Oracle
from modeling.charm.oracle.traits import Traits, habits
from modeling.charm.ratings import Ratings
from modeling.errors import ModelError

MOST_RATINGS = 60_000
MEMBERS = 3
INNER_FOLDS = 6
EPOCHS = 9
RATE = 8e-3
DECAY = 13_000  # Over the number of rows, so that it acts as a prior does.

DIRECT_DECAY = 4
FEWEST_STEPS = 50
STEPS_PER_ROOT = 5.3  # At most, times the root of the rows: a large study settles in fewer epochs.
INPUT_DROPOUT = 0.3
# How often training hides all but tier 0, or all but tiers 0 and 1, of `Encoder.tiers`. This is
# what lets one oracle serve a new task, or an environment that has only a reward.
TIER_SHARES = (0.08, 0.22, 0.7)
_MASKS = 32
_NO_FOLD = INNER_FOLDS
_SHARPNESS_PRIOR = 50


def train_oracle(
    ratings: Ratings, seed: int = 0, *, adaptive: bool = True
) -> Generator[FitProgress, None, Oracle]:
    """Fit an oracle to everything in `ratings`. Unless `adaptive`, it ignores earlier answers."""
    return (yield from OracleTrainer(ratings, seed).fit(adaptive=adaptive))


class OracleTrainer:
    """Some ratings made ready to learn from, with every random draw that a fit takes.

    That is a large part of a fit's time, and both kinds of oracle can share it.
    """

    def __init__(self, ratings: Ratings, seed: int) -> None:
        if not ratings.rated.any():
            raise ModelError("There are no ratings to fit an oracle to.")
        rng = np.random.default_rng(seed)
        ratings = ratings.sample_people(MOST_RATINGS, rng)
        encoder = self._encoder = Encoder.fit(ratings)
        delays = encoder.delays(ratings.delays_s)
        observed = habits(ratings, encoder.scenes(ratings), delays)
        self._traits, expected = Traits.fit(ratings, observed)
        self._questions, self._effects = ratings.questions, SharedClips.find(ratings)
        missed = (ratings.prompts["missed"] & ratings.prompts["counted"]).to_numpy(dtype=bool)
        rows = np.flatnonzero(ratings.rated | missed)
        self._inputs = encoder.inputs(ratings, rows, expected, adaptive=True)
        self._effect_of = self._effects.rows_of(ratings.prompts.iloc[rows])
        self._classes = ratings.classes[rows]
        self._targets = loss.targets(self._classes, delays[rows])

        size, miss_share = len(encoder.tiers), (missed.sum() + 0.01) / (len(rows) + 1)
        self._initial = network.initial_weights(MEMBERS, size, len(self._effects), rng)
        self._fixed = network.fixed_weights(ratings.shares(ratings.rated), miss_share)
        self._masks, self._knows_clip = _dropout_masks(encoder, rng)
        self._inner = _inner_folds(ratings.person[rows], rng)
        own_rows = [np.flatnonzero(self._inner != number) for number in range(MEMBERS)]
        enough = min(EPOCHS * len(rows) / BATCH, STEPS_PER_ROOT * len(rows) ** 0.5)
        steps = max(int(enough), FEWEST_STEPS)
        self._batches = batches(own_rows, steps, rng)
        self._mask_order = rng.integers(_MASKS, size=steps)
        self._inner[~ratings.rated[rows]] = _NO_FOLD

    def fit(self, *, adaptive: bool) -> Generator[FitProgress, None, Oracle]:
        # An input that is always 0 teaches nothing, so it is left out and its weights are 0.
        used = np.count_nonzero(self._inputs, axis=0) > 0
        used[0], used[-RECALLED:] = True, adaptive
        inputs, masks = self._inputs.compress(used, axis=1), self._masks.compress(used, axis=2)
        initial = self._initial | {"first": self._initial["first"].compress(used, axis=2)}
        mask_order = iter(self._mask_order)
        # Where in the flattened effects each member's tilt and bend of row 0 are.
        origins = 2 * (len(self._effects) + 1) * np.arange(MEMBERS)[:, None, None] + [[0], [1]]
        offsets = np.ascontiguousarray(2 * self._effect_of.T)

        def backpropagate(trained: Weights, rows: np.ndarray, gradient: Weights) -> float:
            weights, mask = trained | self._fixed, next(mask_order)
            seen = inputs.take(rows, axis=0)
            seen *= masks[mask]
            places = origins + (offsets.take(rows, axis=1) * self._knows_clip[mask])[:, :, None]
            effects = weights["effects"].take(places).sum(axis=0)
            outputs, activations = network.forward(weights, seen.mT, effects, history=adaptive)
            wanted = np.ascontiguousarray(self._targets.take(rows, axis=0).mT)
            value, by_outputs = loss.loss_and_gradient(outputs, wanted)
            by_effects = network.backward(weights, activations, by_outputs, gradient).ravel()
            own = gradient["effects"]
            sums = np.bincount(places.ravel(), np.concatenate([by_effects] * 2), own.size)
            own[:] = sums.reshape(own.shape)
            own[:, 0] = 0  # Row 0 stands for no effect.
            return value

        deep = min(DECAY / len(inputs), 40)
        decay = {name: deep if name in network.LAYERS else DIRECT_DECAY for name in initial}
        trained = yield from descend(AdamW(initial, decay), backpropagate, self._batches, RATE)
        weights = trained | self._fixed
        weights["sharpness"] = self._sharpness(weights, inputs, adaptive=adaptive)
        weights["first"] = np.zeros_like(self._initial["first"])
        weights["first"][..., used] = trained["first"]
        return Oracle(
            self._encoder, self._traits, self._questions, self._effects, weights, adaptive
        )

    def _sharpness(self, weights: Weights, inputs: np.ndarray, *, adaptive: bool) -> np.ndarray:
        """The factor on the logits under which the people whom a member never saw are likeliest."""
        parts, given = [], 0.0
        for member in range(MEMBERS):
            rows = np.flatnonzero(self._inner == member)
            own = weights | {name: weights[name][member, None] for name in self._initial}
            logits = network.run(own, inputs[rows], self._effect_of[rows], history=adaptive).logits[
                0
            ]
            parts.append(logits.astype(float) - logits.max(axis=0))
            given += parts[-1][self._classes[rows], np.arange(len(rows))].sum()
        logits = np.hstack(parts)

        def cost(factor: float) -> float:
            surprise = np.log(np.exp(factor * logits).sum(axis=0)).sum() - factor * given
            return surprise + _SHARPNESS_PRIOR * np.log(factor) ** 2

        best = scipy.optimize.minimize_scalar(cost, bounds=(0.5, 2), options={"xatol": 1e-3})
        return np.array(best.x, dtype="f")


def _inner_folds(person: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each row, the member that never sees its person, if that is below `MEMBERS`."""
    people, person = np.unique(person, return_inverse=True)
    if len(people) < INNER_FOLDS:
        return np.full(len(person), _NO_FOLD)
    return (rng.permutation(len(people)) % INNER_FOLDS)[person]


def _dropout_masks(encoder: Encoder, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Masks for a batch's inputs and its clips' effects. Drawing them each step is slow."""
    kept = np.empty((_MASKS, BATCH, len(encoder.tiers)), dtype=bool)
    knows_clip = np.empty((_MASKS, BATCH), dtype=bool)
    spared = np.zeros(len(encoder.tiers), dtype=bool)
    spared[0] = spared[-RECALLED:] = True  # The reward and the history.
    shown = encoder.tiers <= np.arange(len(TIER_SHARES))[:, None]
    for number in range(_MASKS):
        tier = rng.choice(len(TIER_SHARES), BATCH, p=TIER_SHARES)
        kept[number] = ((rng.random(kept.shape[1:]) > INPUT_DROPOUT) | spared) & shown[tier]
        knows_clip[number] = (tier == 2) & (rng.random(BATCH) < 0.7)
    return kept * np.where(spared, 1, 1 / (1 - INPUT_DROPOUT)).astype("f"), knows_clip

"""Fitting an oracle."""

from collections.abc import Generator

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp
from torch.nn.functional import binary_cross_entropy_with_logits

from modeling.charm.descent import BATCH, batches, descend
from modeling.charm.fitting import FitProgress
from modeling.charm.oracle import network
from modeling.charm.oracle.effects import SharedClips
from modeling.charm.oracle.encoding import RECALLED, Encoder
from modeling.charm.oracle.model import Oracle
from modeling.charm.oracle.traits import Traits, habits
from modeling.charm.ratings import NO_ANSWER, Ratings
from modeling.errors import ModelError

MOST_RATINGS = 60_000
MEMBERS = 3
INNER_FOLDS = 6
EPOCHS = 9
RATE = 8e-3
DECAY = 13_000  # Over the number of rows, so that it acts as a prior does.

DIRECT_DECAY = 4
FEWEST_STEPS, MOST_STEPS = 50, 1500
INPUT_DROPOUT = 0.3
# How often training hides all but tier 0, or all but tiers 0 and 1, of `Encoder.tiers`. This is
# what lets one oracle serve a new task, or an environment that has only a reward.
TIER_SHARES = (0.08, 0.22, 0.7)
_NO_FOLD = INNER_FOLDS
_SHARPNESS_PRIOR = 50


def train_oracle(
    ratings: Ratings, seed: int = 0, *, adaptive: bool = True
) -> Generator[FitProgress, None, Oracle]:
    """Fit an oracle to everything in `ratings`. Unless `adaptive`, it ignores earlier answers."""
    if not ratings.rated.any():
        raise ModelError("There are no ratings to fit an oracle to.")
    rng = np.random.default_rng(seed)
    ratings = ratings.sample_people(MOST_RATINGS, rng)
    encoder = Encoder.fit(ratings)
    delays = encoder.delays(ratings.delays_s)
    traits, expected = Traits.fit(ratings, habits(ratings, encoder.scenes(ratings), delays))
    missed = (ratings.prompts["missed"] & ratings.prompts["counted"]).to_numpy(dtype=bool)
    rows = np.flatnonzero(ratings.rated | missed)
    effects = SharedClips.find(ratings)
    inputs = torch.from_numpy(encoder.inputs(ratings, rows, expected, adaptive=adaptive))
    effect_of = torch.from_numpy(effects.rows_of(ratings.prompts.iloc[rows]))
    classes, delay = torch.tensor(ratings.classes[rows]), torch.tensor(delays[rows]).float()

    initial = network.initial_weights(MEMBERS, inputs.shape[1], len(effects), rng)
    fixed = network.fixed_weights(ratings.shares(), (missed.sum() + 0.01) / (len(rows) + 1))
    weights = {
        name: torch.tensor(w, requires_grad=name in initial)
        for name, w in (initial | fixed).items()
    }
    dropout_masks, member = _dropout_masks(encoder, rng), torch.arange(MEMBERS)[:, None, None]

    def loss(batch: torch.Tensor) -> torch.Tensor:
        mask, knows_clip = dropout_masks[rng.integers(len(dropout_masks))]
        seen = inputs.index_select(0, batch.flatten()).view(MEMBERS, BATCH, -1).mul_(mask)
        shift: torch.Tensor | int = 0
        if effects:
            own = effect_of[batch]
            shift = (
                (weights["effects"][member, own] * ((own > 0) * knows_clip)[..., None]).sum(2).mT
            )
        outputs = network.forward(weights, seen.mT.contiguous(), shift)
        return _loss(outputs, classes[batch], delay[batch])

    steps = int(np.clip(EPOCHS * len(rows) / BATCH, FEWEST_STEPS, MOST_STEPS))
    decay = min(DECAY / len(rows), 40)
    groups = [
        {
            "params": [weights[name] for name in initial if (name in network.LAYERS) == deep],
            "weight_decay": rate,
        }
        for deep, rate in ((True, decay), (False, DIRECT_DECAY))
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    inner = _inner_folds(ratings.person[rows], rng)
    own_rows = [np.flatnonzero(inner != number) for number in range(MEMBERS)]
    yield from descend(optimiser, loss, batches(own_rows, steps, rng), RATE)
    trained = {name: weight.detach().numpy() for name, weight in weights.items()}
    inner[~ratings.rated[rows]] = _NO_FOLD
    trained["sharpness"] = _sharpness(
        trained, inputs.numpy(), effect_of.numpy(), classes.numpy(), inner
    )
    return Oracle(encoder, traits, ratings.questions, effects, trained, adaptive)


def _inner_folds(person: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each row, the member that never sees its person, if that is below `MEMBERS`."""
    people, person = np.unique(person, return_inverse=True)
    if len(people) < INNER_FOLDS:
        return np.full(len(person), _NO_FOLD)
    return (rng.permutation(len(people)) % INNER_FOLDS)[person]


def _sharpness(
    weights: dict[str, np.ndarray],
    inputs: np.ndarray,
    effects: np.ndarray,
    classes: np.ndarray,
    inner: np.ndarray,
) -> np.ndarray:
    """The factor on the logits under which the people that each member never saw are likeliest."""
    rows = np.flatnonzero(inner < MEMBERS)
    logits = network.run(weights, inputs[rows], effects[rows]).logits[
        inner[rows], :, np.arange(len(rows))
    ]
    given = logits[np.arange(len(rows)), classes[rows]]

    def loss(factor: float) -> float:
        surprise = (logsumexp(factor * logits, axis=1) - factor * given).sum()
        return surprise + _SHARPNESS_PRIOR * np.log(factor) ** 2

    return np.array(minimize_scalar(loss, bounds=(0.5, 2), options={"xatol": 1e-3}).x, dtype="f")


def _dropout_masks(
    encoder: Encoder, rng: np.random.Generator
) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """Masks for a batch's inputs and its clips' effects. Drawing them each step is slow."""
    dropout_masks = []
    for _ in range(32):
        tier = rng.choice(len(TIER_SHARES), (BATCH, 1), p=TIER_SHARES)
        kept = (rng.random((BATCH, len(encoder.tiers))) > INPUT_DROPOUT) / (1 - INPUT_DROPOUT)
        kept[:, 0] = kept[:, -RECALLED:] = 1  # The reward and the history.
        mask = torch.tensor(kept * (encoder.tiers <= tier), dtype=torch.float32)
        dropout_masks.append((mask, torch.tensor((tier == 2) & (rng.random((BATCH, 1)) < 0.7))))
    return dropout_masks


def _loss(outputs: network.Outputs, classes: torch.Tensor, delay: torch.Tensor) -> torch.Tensor:
    """Cross-entropy and the ranked probability score, which knows that the values are ordered;
    the delay's squared error, given the value; its spread; and whether the prompt was missed."""
    answered, timed, given = classes != NO_ANSWER, ~delay.isnan(), classes.clamp(min=0)[:, None]
    log_p = outputs.logits.log_softmax(1)
    below = (torch.arange(5)[:, None] >= given).float()
    value = (log_p.exp().cumsum(1) - below).square().sum(1) - log_p.gather(1, given)[:, 0]
    error = (outputs.delay.gather(1, given)[:, 0] - delay.nan_to_num()).square()
    spread = outputs.log_delay_spread
    timing = 0.5 * error + 0.3 * (spread + error.detach() * (-2 * spread).exp() / 2)
    miss = binary_cross_entropy_with_logits(outputs.miss_logit, (~answered).float())
    return (value * answered + timing * timed).mean() + miss

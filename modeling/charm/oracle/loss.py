"""What an oracle is trained to lower, and its gradient."""

import numpy as np
import scipy

from modeling.charm.oracle.network import Outputs
from modeling.charm.ratings import NO_ANSWER, VALUES

_RUNNING_SUM = np.tri(len(VALUES), dtype="f")


def targets(classes: np.ndarray, delays: np.ndarray) -> np.ndarray:
    """(rows, 8): a 1 under the value given; if there is one; the delay; and if there is one."""
    given = classes[:, None] == np.arange(len(VALUES))
    columns = [given, classes != NO_ANSWER, np.nan_to_num(delays), np.isfinite(delays)]
    return np.column_stack(columns).astype("f")


def loss_and_gradient(outputs: Outputs, wanted: np.ndarray) -> tuple[float, Outputs]:
    """The mean over members and rows, given (members, 8, rows) of `targets`.

    It adds cross-entropy and the ranked probability score, which knows that the values are ordered;
    the delay's squared error, given the value; its spread; and whether the prompt was missed.
    """
    given, answered, delay, timed = wanted[:, :5], wanted[:, 5], wanted[:, 6], wanted[:, 7]
    logits = outputs.logits - outputs.logits.max(axis=1, keepdims=True)
    chances = np.exp(logits)
    total = chances.sum(axis=1)
    chances *= (answered / total)[:, None]
    by_logits = chances - given
    gaps = _RUNNING_SUM @ by_logits
    loss = np.vdot(np.log(total), answered) - np.vdot(logits, given) + np.vdot(gaps, gaps)
    pull = chances * (_RUNNING_SUM.T @ (2 * gaps))
    by_logits += pull - chances * pull.sum(axis=1, keepdims=True)

    error, spread = ((outputs.delay * given).sum(axis=1) - delay) * timed, outputs.log_delay_spread
    # Only the spread learns from this term, so that a wide spread does not excuse a poor delay.
    surprise = np.square(error * np.exp(-spread))
    loss += 0.5 * np.vdot(error, error) + 0.3 * np.vdot(spread + surprise / 2, timed)

    miss, missed = outputs.miss_logit, 1 - answered
    loss += np.log1p(np.exp(miss)).sum() - np.vdot(miss, missed)
    share = 1 / answered.size
    return share * float(loss), Outputs(
        share * by_logits,
        (share * error)[:, None] * given,
        0.3 * share * (timed - surprise),
        share * (scipy.special.expit(miss) - missed),
    )

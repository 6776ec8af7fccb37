"""Choosing the pairs whose answers are expected to teach the model most."""

import numpy as np

from modeling.mobt.model import Model
from modeling.mobt.terms import Differences
from modeling.threads import one_thread

# More candidates than this take longer to weigh, and gain little.
CANDIDATES = 3_000
_DIRECTIONS = 80
_TYPICAL_PAIRS = 500
_SHORTLIST = 300


@one_thread()
def choose_pairs(model: Model, candidates: Differences, count: int) -> np.ndarray:
    """Indexes of `count` candidates, best first, each chosen given those before it.

    A pair is worth the fall that its answer should bring in the variance of the predictions for
    all the candidates, so these should be a fair sample of the pairs that matter, in random order.
    Predictions are measured as 2√p. On that scale an answer's noise is 1 and squared distance is
    twice the KL divergence, and the draws' spread can be updated like a Gaussian's.
    """
    blocks = [np.sqrt(shares) for _, shares in model.drawn_probabilities(candidates)]
    roots = np.concatenate(blocks, axis=1).transpose(1, 0, 2)
    draws = roots.shape[2]
    spread = (roots - roots.mean(axis=2, keepdims=True)).reshape(-1, draws) * (2 / draws**0.5)
    typical = spread[: 4 * _TYPICAL_PAIRS]
    importance, directions = np.linalg.eigh(typical.T @ typical)
    importance = importance[-_DIRECTIONS:].clip(0)
    effects = (spread @ directions[:, -_DIRECTIONS:]).reshape(len(roots), 4, -1)

    def worth(effects: np.ndarray, moved: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        noise = np.linalg.inv(np.eye(4) + moved @ effects.mT)
        return (noise * ((moved * importance) @ moved.mT)).sum(axis=(1, 2)), noise

    shortlist = np.argsort(-worth(effects, effects)[0])[: max(_SHORTLIST, count)]
    effects = effects[shortlist].astype(float)
    moved = effects.copy()  # Times the covariance that the pairs chosen so far would leave.
    chosen: list[int] = []
    for _ in range(min(count, len(shortlist))):
        values, noise = worth(effects, moved)
        values[chosen] = -np.inf
        chosen.append(best := int(values.argmax()))
        moved -= (effects @ moved[best].T) @ (noise[best] @ moved[best])
    return shortlist[chosen]

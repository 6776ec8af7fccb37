"""The 5×5 GridWorld: reach the bottom-right cell, reach the top row, keep clear of obstacles."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.special import softmax

from modeling.worlds.world import World, scaled_to_spread

SIDE = 5
HORIZON = 12
OBSTACLES = ((2, 1), (2, 3))  # Row from the top, column from the left.
OBJECTIVES = ("reach the corner", "reach the top row", "avoid obstacles")
_CELLS = list(product(range(SIDE), range(SIDE)))
_MOVES = ((0, 0), (-1, 0), (1, 0), (0, -1), (0, 1))
_POLICIES = 40
_ROLLOUTS_A_POLICY = 25


def grid_world(rng: np.random.Generator, obstacles: Sequence[tuple[int, int]] = OBSTACLES) -> World:
    """A step's features mark the cell that it ends in. Obstacles cannot be entered.

    Each behaviour policy is trained by soft value iteration on its own mix of the objectives and
    at its own temperature, so the pool runs from near-optimal to aimless.
    """
    rewards = np.array([_rewards(cell, obstacles) for cell in _CELLS]).T
    successors = np.array([[_moved(cell, move, obstacles) for move in _MOVES] for cell in _CELLS])
    free = [index for index, cell in enumerate(_CELLS) if cell not in obstacles]
    visits = []
    for _ in range(_POLICIES):
        reward = rng.dirichlet(np.ones(len(rewards))) @ rewards / 10 ** rng.uniform(-0.7, 0.7)
        cells = rng.choice(free, size=_ROLLOUTS_A_POLICY)
        path = []
        for choices in _soft_optimal_policy(reward, successors):
            moves = rng.multinomial(1, choices[cells]).argmax(axis=1)
            cells = successors[cells, moves]
            path.append(cells)
        visits.append(np.transpose(path))
    steps = np.eye(len(_CELLS))[np.concatenate(visits)]
    names = tuple(f"row {row + 1}, column {column + 1}" for row, column in _CELLS)
    return World("GridWorld", names, OBJECTIVES, steps, scaled_to_spread(rewards, steps))


def shuffled_grid_world(rng: np.random.Generator) -> World:
    """The same objectives, with three obstacles placed at random in the middle rows."""
    middle = [cell for cell in _CELLS if 0 < cell[0] < SIDE - 1]
    return grid_world(rng, [middle[i] for i in rng.choice(len(middle), 3, replace=False)])


def _rewards(cell: tuple[int, int], obstacles: Sequence[tuple[int, int]]) -> list[float]:
    is_beside = any(abs(cell[0] - row) + abs(cell[1] - column) == 1 for row, column in obstacles)
    return [float(cell == _CELLS[-1]), float(cell[0] == 0), -float(is_beside)]


def _moved(
    cell: tuple[int, int], move: tuple[int, int], obstacles: Sequence[tuple[int, int]]
) -> int:
    target = (cell[0] + move[0], cell[1] + move[1])
    return _CELLS.index(target if target in _CELLS and target not in obstacles else cell)


def _soft_optimal_policy(reward: np.ndarray, successors: np.ndarray) -> np.ndarray:
    """(steps, cells, moves) probabilities."""
    value = np.zeros(len(reward))
    action_values = []
    for _ in range(HORIZON):
        action_values.append((reward + value)[successors])
        value = np.logaddexp.reduce(action_values[-1], axis=1)
    return softmax(action_values[::-1], axis=2)

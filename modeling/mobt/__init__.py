"""MOBT: the multi-objective Bradley-Terry model.

`modeling.mobt.neural` fits any torch module, and `modeling.mobt.wrapper` gives an environment the
learned reward. They are not imported here, so that nothing else waits for torch or Gymnasium.
For the same reason its modules `import scipy` whole, which loads each part when it is first used.
"""

from modeling.mobt.comparisons import Comparisons
from modeling.mobt.fitting import choose_objectives, fit
from modeling.mobt.learner import Learner
from modeling.mobt.likelihood import OUTCOMES, probabilities
from modeling.mobt.model import Model
from modeling.mobt.paper import fit_as_published

__all__ = [
    "OUTCOMES",
    "Comparisons",
    "Learner",
    "Model",
    "choose_objectives",
    "fit",
    "fit_as_published",
    "probabilities",
]

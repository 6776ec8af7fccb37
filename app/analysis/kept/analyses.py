"""The analyses of the window and the report, each answered from its kept findings if it can be."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from app.analysis.findings import UNFINISHED, Analysis, Finding, Progress, Shown
from app.analysis.kept.fits import KeptFits
from app.analysis.kept.inputs import Inputs
from study.folder import Study
from study.records import Refusal
from study.selection import EVERYTHING, Selection
from study.store.store import PLANTED_TRUTH
from study.trials.comparisons import Comparison

if TYPE_CHECKING:
    from app.analysis.charm import CharmAnalysis
    from app.analysis.live_reward.analysis import RewardAnalysis
    from modeling.charm.evaluation.cross_validation import ModelName
    from modeling.charm.ratings import Ratings

# The inputs that only the tests of differences read, and one that only `fit mobt` does.
_NOT_OF_MODELS = frozenset(
    {"main_outcome", "planned_participants", "covariate", "early_looks", "learn_mistakes"}
)
UNREAD_BY_REWARD = _NOT_OF_MODELS | {Refusal.table}


@dataclass(frozen=True)
class Kept:
    """The last finding under each key, in order, and whatever else a command prints."""

    findings: list[Shown]
    extras: dict[str, Any] = field(default_factory=dict)


class KeptAnalysis:
    """An `Analysis` that runs another only if its findings are not kept, and then keeps them.

    `unread` names the `Inputs` that it does not depend on.
    """

    name: ClassVar[str]
    unread: ClassVar[frozenset[str]] = frozenset()

    def __init__(self, folder: Path, selection: Selection = EVERYTHING) -> None:
        self._study, self._selection = Study.open(folder), selection
        self._extras: dict[str, Any] = {}

    def update(self, inputs: Inputs | None = None) -> Iterator[Finding]:
        """`inputs` spares several analyses the time that it takes to read them."""
        fits, options = self._fits(inputs), self._options()
        if kept := fits.load(self.name, options, Kept):
            self._extras = kept.extras
            yield from kept.findings
            return
        latest: dict[str, Shown] = {}
        for finding in self._analysis().update():
            if not isinstance(finding, Progress):
                latest[finding.key] = finding
            yield finding
        if kept := self._to_keep(list(latest.values())):
            self._extras = kept.extras
            fits.save(self.name, options, kept)

    def _fits(self, inputs: Inputs | None) -> KeptFits:
        return KeptFits(self._study, inputs or Inputs.read(self._study), self.unread)

    def _options(self) -> object:
        return vars(self._selection)

    def _analysis(self) -> Analysis:
        raise NotImplementedError

    def _to_keep(self, findings: list[Shown]) -> Kept | None:
        """None if they are not what a new analysis would have found."""
        return Kept(findings)


class KeptResults(KeptAnalysis):
    """The Results page."""

    name, unread = "results", frozenset({Refusal.table, PLANTED_TRUTH, "objectives"})

    def _analysis(self) -> Analysis:
        from app.analysis.results import ResultsAnalysis

        return ResultsAnalysis(self._study.folder, self._selection)


class KeptParticipants(KeptAnalysis):
    """Who took part."""

    name, unread = "participants", _NOT_OF_MODELS | {PLANTED_TRUTH, "objectives"}

    def _analysis(self) -> Analysis:
        from app.analysis.participants import ParticipantsAnalysis

        return ParticipantsAnalysis(self._study.folder, self._selection)


class KeptCharm(KeptAnalysis):
    """CHARM's page, and what `fit charm` prints. The arguments are `CharmAnalysis`'s."""

    name = "charm"
    unread = _NOT_OF_MODELS | {Refusal.table, Comparison.table, PLANTED_TRUTH, "objectives"}

    def __init__(
        self,
        folder: Path,
        selection: Selection = EVERYTHING,
        seed: int = 0,
        models: Collection["ModelName"] = (),
    ) -> None:
        super().__init__(folder, selection)
        self._seed, self._models = seed, sorted(set(models))
        self._charm: CharmAnalysis | None = None

    def summary(self) -> dict[str, Any]:
        """`CharmAnalysis.summary`, after an update."""
        if not self._extras:  # The study has too few ratings, and that error says how many.
            list(self._analysis().update())
            return self._analysis().summary()
        return self._extras["summary"]

    def best_oracle(self) -> str:
        """`ModelComparison.best_oracle`, once there is a `summary`."""
        return self._extras["best_oracle"]

    def ratings(self) -> "Ratings":
        """All that an oracle is to learn from, with their scenes."""
        from app.analysis.charm.reading import StudyRatings

        if self._charm and self._charm.ratings is not None:
            return self._charm.ratings
        return StudyRatings.of(self._study, self._selection).with_scenes()

    def cross_validated(self) -> "Ratings":
        """Those of `ratings` that the models are tested on: a sample, in a very large study."""
        from app.analysis.charm.comparison import ModelComparison

        return ModelComparison.of(self.ratings(), self._seed).ratings

    def _options(self) -> object:
        return super()._options(), self._seed, self._models

    def _analysis(self) -> "CharmAnalysis":
        from app.analysis.charm import CharmAnalysis

        if self._charm is None:
            self._charm = CharmAnalysis(
                self._study.folder, self._selection, self._seed, models=self._models
            )
        return self._charm

    def _to_keep(self, findings: list[Shown]) -> Kept | None:
        charm = self._analysis()
        if charm.comparison is None:
            return Kept(findings)
        if not charm.was_refitted:
            return None
        best = charm.comparison.best_oracle()
        return Kept(findings, {"summary": charm.summary(), "best_oracle": best})


class KeptReward(KeptAnalysis):
    """The reward's page. A click needs the fit itself, so the first one on a kept page makes it.

    A live fit carries on from its last, so it is kept only if the study has not changed since its
    first update.
    """

    name, unread = "reward", UNREAD_BY_REWARD

    def __init__(
        self, folder: Path, selection: Selection = EVERYTHING, *, live: bool = True
    ) -> None:
        super().__init__(folder, selection)
        self._is_live = live
        self._reward: RewardAnalysis | None = None
        self._unsaved: KeptFits | None = None

    def follow(self, clip: str) -> None:
        self._started().follow(clip)

    def single_out(self, person: str) -> None:
        self._started().single_out(person)

    def update(self, inputs: Inputs | None = None) -> Iterator[Finding]:
        fits = None
        if self._reward is None:
            fits = self._fits(inputs)
            if kept := fits.load(self.name, self._options(), Kept):
                yield from kept.findings
                return
        reward, is_finished = self._started(fits), True
        for finding in reward.update():
            is_finished &= finding is not UNFINISHED
            yield finding
        if is_finished and self._unsaved:
            fits, self._unsaved = self._unsaved, None
            fits.save(self.name, self._options(), Kept(reward.unclicked_findings()))

    def _started(self, fits: KeptFits | None = None) -> "RewardAnalysis":
        if self._reward is None:
            from app.analysis.live_reward.analysis import RewardAnalysis

            self._unsaved = fits or self._fits(None)
            self._reward = RewardAnalysis(
                self._study.folder, self._selection, live=self._is_live, kept=self._unsaved
            )
        return self._reward

"""A training run as findings, for the window and the terminal."""

from collections.abc import Sequence

from app.analysis.findings import Axis, Figure, Mark, Role, Series, Statement, Table
from app.training.history import History
from study.clips.clip import Segment
from study.plurals import counted


def outcome(history: History) -> list[Statement | Table]:
    """Where the run stands, in a sentence, and with several policies a row for each."""
    if len(history.checkpoints) < 2:
        return []
    plan, first, last = history.plan, history.checkpoints[0], history.checkpoints[-1]
    answers = counted(last.answers, "simulated answer" if plan.simulated else "answer")
    text = f"{plan.task}, after {last.steps:,} steps and {answers}:"
    if len(plan.weights) == 1:
        text += (
            f" the environment's own return is {_worded(last.scores[0].true)}, where the untrained "
            f"policy's was {_worded(first.scores[0].true)}."
        )
        return [Statement("training", Role.RESULT, text)]
    rows = [
        [str(i), _worded(weights), _worded(score.learned), _worded(score.true)]
        for i, (weights, score) in enumerate(zip(plan.weights, last.scores, strict=True), 1)
    ]
    columns = "Policy", "Shares of the objectives", "Learned return", "True return"
    reading = "The learned objectives need not be in the order of the environment's."
    return [
        Statement("training", Role.RESULT, f"{text} {len(rows)} policies that trade off."),
        Table("policies", "The policies", reading, columns, rows),
    ]


def return_figures(history: History, policy: int) -> list[Figure]:
    """One policy's learned and true returns after each round. Their units differ."""
    points = [(each.answers, each.scores[policy]) for each in history.checkpoints]
    most = max(history.plan.labels, points[-1][0])
    x = Axis("Simulated answers" if history.plan.simulated else "Answers", limits=(0, 1.03 * most))
    figures = []
    for key, title, reading in (
        ("learned", "Learned return", "Under the latest reward, whose units are its own."),
        ("true", "True return", "Under the environment's reward, which no policy is paid."),
    ):
        known = [(n, getattr(score, key)) for n, score in points if getattr(score, key)]
        parts = len(known[0][1]) if known else 0
        series = [
            Series(
                f"Objective {i + 1}" if parts > 1 and mark is Mark.LINE else "",
                mark,
                [n for n, _ in known],
                [values[i] for _, values in known],
                colour=i,
            )
            for i in range(parts)
            for mark in (Mark.LINE, Mark.POINTS)
        ]
        reading += " A point is the mean of 4 episodes, and the run's last of 20 others."
        figures.append(Figure(key, title, reading, x, Axis("Mean return of an episode"), series))
    return figures


def front_figures(history: History, videos: Sequence[Segment]) -> list[Figure]:
    """The latest policies in the first learned objective and each other. Each point has a video."""
    learned = [score.learned for score in history.checkpoints[-1].scores]
    return [
        Figure(
            f"front-{other + 1}",
            "The Pareto front",
            "Each point is a policy. Up and to the right is better.",
            Axis("Learned return in objective 1"),
            Axis(f"Learned return in objective {other + 1}"),
            [
                Series(
                    "Policies",
                    Mark.POINTS,
                    [each[0] for each in learned],
                    [each[other] for each in learned],
                    segments=videos,
                )
            ],
            hint="Click one to watch it." if videos else "",
        )
        for other in range(1, len(learned[0]))
    ]


def _worded(values: Sequence[float]) -> str:
    each = (f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}" for value in values)
    return ", ".join(each).replace("-", "−")

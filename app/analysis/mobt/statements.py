"""What is said in words of a fit: its result, what it lacks, its limits and its method."""

from collections.abc import Iterator, Sequence

from app.analysis.findings import Role, Statement
from app.analysis.mobt.fitted import Fitted
from app.analysis.mobt.preferences import what_people_preferred
from modeling.inference.convergence import FEWEST_EFFECTIVE_DRAWS, HIGHEST_R_HAT
from modeling.mobt import OUTCOMES, Comparisons, Model
from modeling.mobt.evaluation.diagnosis import answers_needed, diagnose
from modeling.mobt.evaluation.held_out import FOLDS
from modeling.mobt.evaluation.objectives import ObjectiveChoice
from modeling.mobt.likelihood import Outcome
from study.plurals import counted

FEWEST_ANSWERS = 10


def result(fitted: Fitted, choice: ObjectiveChoice | None) -> Iterator[Statement]:
    answers, objectives = fitted.answers, fitted.model.objectives
    comparisons = answers.comparisons
    fitted_to = counted(comparisons.answers, "answer")
    text = f"MOBT fitted {counted(objectives, 'objective')} to {fitted_to}"
    if answers.participants:
        who = "simulated participant" if answers.simulated else "participant"
        text += f" from {counted(answers.participants, who)}"
    elif answers.simulated:
        text += " (simulated)"
    if answers.left_out:
        text += f", leaving out {counted(answers.left_out, 'answer')}"
        text += " (practice, missed, excluded or filtered)"
    found = f"{answers.lacking} {what_people_preferred(fitted)}".strip()
    yield Statement("mobt.found", Role.RESULT, found)
    yield Statement("mobt.result", Role.RESULT, f"{text}. {settling(fitted.model, choice)}".strip())
    yield from unconverged(fitted.model)
    needed = answers_needed(objectives, len(comparisons.terms))
    if comparisons.answers < needed:
        yield Statement(
            "mobt.shortfall",
            Role.SHORTFALL,
            f"The reward is still rough. About {needed:,} answers would pin it down: "
            f"{needed - comparisons.answers:,} more.",
        )


def unconverged(model: Model) -> Iterator[Statement]:
    if (found := model.convergence) and not found.is_reached:
        yield Statement(
            "mobt.unconverged",
            Role.SHORTFALL,
            f"The sampler did not converge in the time allowed: R-hat is {found.r_hat:.3f}, with "
            f"{found.effective_draws:,.0f} effective draws, where under {HIGHEST_R_HAT} and "
            f"{FEWEST_EFFECTIVE_DRAWS} are needed. Estimates and intervals may change with the "
            "seed. Fewer objectives converge sooner.",
        )


def settling(model: Model, choice: ObjectiveChoice | None) -> str:
    if choice is None:
        return ""
    objectives = model.objectives
    if not choice.folds.comparisons.outcome_counts()[Outcome.INCOMPARABLE]:
        return "Nobody answered “incomparable”, and only that answer can reveal a second."
    if choice.is_settled:
        return f"Held-out {choice.folds.unit} support that number, and no more."
    can_be_fewer = choice.could_be_fewer or objectives > choice.objectives
    doubt = " or ".join(["fewer"] * can_be_fewer + ["more"] * choice.could_be_more)
    return f"These answers cannot settle the number of objectives: there may be {doubt}."


def unlearnable(comparisons: Comparisons) -> dict[str, str]:
    """What these comparisons cannot tell, under a key for each kind of thing."""
    found, texts = diagnose(comparisons), {}
    if found.constant:
        texts["constant"] = (
            f"No pair differs in {_listed(found.constant)}, so nothing is learned of "
            f"{'them' if found.constant[1:] else 'it'}."
        )
    if found.entangled:
        texts["entangled"] = (
            f"In these pairs, each of {_listed(found.entangled)} follows from the others. The "
            "answers fix their joint effect, and only the prior splits it among them."
        )
    if found.apart:
        texts["apart"] = (
            f"No chain of comparisons joins {_listed(found.apart)} to the other items. Only the "
            "prior says how they stand against those."
        )
    counts = comparisons.outcome_counts()
    if unused := [f"“{name}”" for name, count in zip(OUTCOMES, counts, strict=True) if not count]:
        texts["unused"] = f"Nobody answered {' or '.join(unused)}, so that is predicted to be rare."
    return texts


def limits(fitted: Fitted) -> Iterator[Statement]:
    model, answers = fitted.model, fitted.answers
    texts = {f"note{i}": note for i, note in enumerate(answers.notes)}
    texts |= unlearnable(answers.comparisons)
    if model.alpha <= max(0.0, model.beta):
        texts["desideratum"] = (
            "α does not exceed both 0 and β, so “equal” is not the likeliest answer to two "
            "identical clips, which the MOBT paper asks of a rational judge."
        )
    if model.objectives > 2:
        texts["orientation"] = (
            "With three or more objectives the answers identify overall quality and the axes of "
            "conflict, but neither the single objectives nor the Pareto front."
        )
    if answers.participants < FOLDS:
        texts["people"] = (
            f"With fewer than {FOLDS} known participants, single answers are held out and taken as "
            "independent. The losses and intervals may not carry over to other people."
        )
    for key, text in texts.items():
        yield Statement(f"mobt.limit.{key}", Role.LIMIT, text)


def _listed(names: Sequence[str], most: int = 12) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more

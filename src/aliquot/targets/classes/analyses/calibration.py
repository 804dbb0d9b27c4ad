"""Whether the probabilities can be believed, and whether acting on them would help."""

from itertools import chain
from typing import Any

from aliquot.report import charts
from aliquot.report.blocks import Figure, Paragraph, Section
from aliquot.report.coarse_curves import coarse
from aliquot.report.drawing import GREY, INK, Axes, figure
from aliquot.report.estimates import has_signal, interval
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate, shared_as
from aliquot.report.wording import ABSENT, percent, quoted
from aliquot.targets.classes.assessment import Assessment, Evidence

_BINS = "Each holds five or more patients, scored in the first repeat."


def render(facts: Facts) -> Section:
    evidence, classes = facts.assessed(Assessment).evidence, facts.name_of_class
    lines = charts.class_lines(evidence, classes, "calibration")
    caption = "Calibration, in groups with like probabilities. On the diagonal, they mean what they say."
    blocks = [
        Paragraph(_calibration(facts)),
        Paragraph(
            "The decision curve weighs the cases found against the false alarms, for someone who would act "
            "from a given probability. The model is of use where its line lies above both acting on "
            f"everyone and acting on no one.{_other_prevalence(facts)}"
        ),
    ]
    binned = coarse(evidence, *facts.answers)
    bins = charts.class_lines(binned, classes, "calibration")
    figures = [
        shared_as(
            charts.calibration_figure("calibration", caption, lines),
            charts.calibration_figure("calibration", f"{caption} {_BINS}", bins) if bins else None,
        ),
        shared_as(
            _decision_curve(evidence, classes),
            _decision_curve(binned, classes)
            if any(each.treat_all for each in binned.curves.values())
            else None,
        ),
    ]
    slope = evidence.overall.metrics.get("calibration_slope")
    concerns = (
        ["Its probabilities are overconfident."]
        if slope and slope.high < 1 and has_signal(facts.assessed(Assessment).auc)
        else []
    )
    return all_aggregate(Section("Calibration and clinical use", [*blocks, *figures], concerns))


def _calibration(facts: Facts) -> str:
    overall = facts.assessed(Assessment).evidence.overall
    sentences = []
    slope, intercept = (overall.metrics.get(key) for key in ("calibration_slope", "calibration_intercept"))
    if intercept and interval(slope, "calibration_slope") != ABSENT:
        sentences.append(
            f"The calibration slope is {interval(slope, 'calibration_slope')} and the intercept "
            f"{interval(intercept)}; 1 and 0 are ideal. A slope under 1 means overconfident probabilities, "
            "and one over 1 means cautious ones."
        )
    sentences.append(
        "The model was calibrated on patients like these, so only other cohorts are a hard test of it."
    )
    if len(facts.class_names) == 2:
        share = percent(overall.class_samples[1] / overall.samples)
        sentences.append(
            f"Its probabilities assume that {share} of {facts.unit}s are "
            f"{quoted(facts.class_names[1])}, as here. "
            "Where that class is rarer, they are too high."
        )
    else:
        sentences.append("Its probabilities assume this cohort's mix of classes.")
    return " ".join(sentences)


def _other_prevalence(facts: Facts) -> str:
    overall = facts.assessed(Assessment).evidence.overall
    if not (overall.prevalence and facts.settings.decision.prevalence):
        return ""
    return (
        f" Cases and controls are weighed as at the assumed prevalence of {percent(overall.prevalence)}, but "
        "the curve acts on the probabilities that the model gives, which stay at this cohort's "
        f"{percent(overall.class_samples[1] / overall.samples)}. The further apart the two are, the less "
        "benefit it shows."
    )


def _decision_curve(evidence: Evidence, classes: dict[str, str]) -> Figure:
    lines = charts.class_lines(evidence, classes, "net_benefit")
    everyone = [curves.treat_all for curves in evidence.curves.values()]
    top = max([0.01, *chain(*everyone, *(line.curve.y for line in lines))])

    # Harm at the thresholds that anyone would use must be seen.
    harm = min(
        (y for line in lines for x, y in zip(line.curve.x, line.curve.y, strict=True) if x <= 0.5), default=0
    )
    bottom = min(-0.15 * top, 1.1 * harm)

    def draw(axes: Axes) -> None:
        is_binary = len(lines) == 1
        charts.draw_lines(
            axes, [charts.Line("The model", lines[0].curve, lines[0].colour)] if is_binary else lines
        )
        for line, benefits in zip(lines, everyone, strict=True):
            look: dict[str, Any] = (
                {"color": GREY, "label": "Everyone"}
                if is_binary
                else {"color": line.colour, "linestyle": ":"}
            )
            axes.plot(line.curve.x, benefits, linewidth=1.1, **look)
        axes.axhline(0, color=INK, linewidth=0.8, label="No one" if is_binary else None)
        axes.set(xlabel="Probability from which one would act", ylabel="Net benefit")
        axes.set(xlim=charts.UNIT, ylim=(bottom, 1.1 * top))
        charts.legend(axes)

    prevalence = evidence.overall.prevalence
    caption = (
        "Decision curves, each class against the rest. Dotted lines act on everyone."
        if prevalence is None
        else f"Decision curve at a prevalence of {percent(prevalence)}, from the model's own probabilities."
    )
    data = charts.curve_data(lines, "threshold", "net_benefit")
    return figure("decision-curve", caption, data | {"treat_all": [*chain(*everyone)]}, draw)

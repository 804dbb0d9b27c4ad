"""One sample's explanation: how its features move the model's output from the usual one to its own."""

from collections.abc import Sequence
from pathlib import Path
from textwrap import fill

import numpy as np

from aliquot.explain.explanation import Explanation
from aliquot.report.blocks import Figure
from aliquot.report.charts import name_rows
from aliquot.report.drawing import BLUE, GREY, INK, ORANGE, Axes, drawn, figure
from aliquot.report.driving import DrivenAnswers, draw_answer, draw_picture, pictures_of
from aliquot.report.facts import Facts
from aliquot.report.features import FeatureNames, in_windows
from aliquot.report.shap_figures import OutputWords
from aliquot.report.wording import decimal, quoted, shortened
from aliquot.study.folder import StudyFolder
from aliquot_scorer.errors import InputError, suggestion

_SHOWN = 8
_SIZE = (3.0, 2.9)


class Waterfall:
    """Of the sample at `place`: for the target's quantity, the positive class or the likeliest of several."""

    def __init__(self, facts: Facts, names: FeatureNames, explanation: Explanation, place: int) -> None:
        row, output = explanation.rows[place], explanation.output[place]
        self.column = target = 1 if len(output) == 2 else int(output.argmax())
        values = explanation.values[place, :, target]
        strongest = np.argsort(-np.abs(values), kind="stable")[: min(_SHOWN, np.count_nonzero(values))]
        features = [explanation.columns.names[position] for position in strongest]
        self.titles = [explanation.columns.title(name) for name in features]
        self.inputs = list(map(names.value, features, explanation.data[place, strongest]))
        self.steps = values[strongest].tolist()
        self.base, self.output = float(explanation.base[place, target]), float(output[target])
        if abs(rest := self.output - self.base - sum(self.steps)) > 1e-9:
            self.titles.append("all other features")
            self.inputs.append("")
            self.steps.append(rest)
        self.words = OutputWords.of(explanation, facts.class_names[target])
        # Two decimals suit a probability. Another quantity gets as many as show its largest step.
        largest = 0.1 if explanation.is_of_classes else max([1e-9, *map(abs, self.steps)])
        self.digits = max(0, 1 - int(np.floor(np.log10(largest))))
        self.course = f"from {decimal(self.base, self.digits)} to {decimal(self.output, self.digits)}"
        sample, identified = str(facts.cohort.ids[row]), facts.cohort.identified
        self.sample = f"sample {quoted(sample)}" if identified is None or identified[row] else sample
        truth = facts.cohort.target.outcome_text(facts.cohort.labels[row])
        self.truth = facts.account.class_titles.get(truth, truth)
        self._truly = quoted(self.truth) if truth in facts.account.class_titles else truth

    def figure(self, name: str, introduction: str) -> Figure:
        caption = (
            f"{introduction}: {self.sample}, truly {self._truly}. Its features take "
            f"the {self.words.whole} {self.course}."
        )
        data = {
            "feature": ["base value", *self.titles],
            "value": ["", *self.inputs],
            "contribution": [self.base, *self.steps],
        }
        return figure(name, caption, data, self.draw, _SIZE)

    def draw(self, axes: Axes) -> None:
        # From the bottom up, so that the largest step ends at the result.
        ends = self.output - np.cumsum([0, *self.steps])
        places, steps = np.arange(len(self.steps)), np.array(self.steps)
        axes.barh(
            places, steps, left=ends[1:], height=0.65, color=[ORANGE if step > 0 else BLUE for step in steps]
        )
        axes.vlines(ends[1:-1], places[:-1], places[1:], color=GREY, linewidth=0.6)
        axes.axvline(self.base, color=GREY, linewidth=0.8, linestyle="--", zorder=0)
        axes.axvline(self.output, color=INK, linewidth=0.8, zorder=0)
        for place, step in enumerate(steps):
            axes.text(
                1.02,
                place,
                decimal(step, self.digits, "+"),
                transform=axes.get_yaxis_transform(),
                va="center",
            )
        rows = zip(self.titles, self.inputs, strict=True)
        name_rows(
            axes,
            [shortened(title, 24) + (f" = {shortened(value, 14)}" if value else "") for title, value in rows],
        )
        margin = max(np.ptp(ends) / 20, 10.0**-self.digits)
        axes.set(
            xlabel=self.words.short[0].upper() + self.words.short[1:],
            xlim=(ends.min() - margin, ends.max() + margin),
        )
        axes.locator_params(axis="x", nbins=4)


def explain_samples(facts: Facts, ids: Sequence[str]) -> Explanation:
    """Out of fold: each by a model that never saw its patient."""
    known = facts.cohort.ids.tolist()
    if unknown := [sample for sample in ids if sample not in known]:
        raise InputError(f"The cohort has no sample {unknown[0]!r}. {suggestion(unknown[0], known)}")
    from aliquot.explain.out_of_fold import explain_rows

    rows = np.unique([known.index(sample) for sample in ids])
    return explain_rows(facts.study, facts.cohort, facts.search, facts.winner, facts.model, rows)


def draw_waterfall(study: StudyFolder, sample: str, output: Path) -> None:
    """Write one sample's waterfall as an SVG or PNG file. A unit of pictures gets its driving ones."""
    if (kind := output.suffix.lower()[1:]) not in ("svg", "png"):
        raise InputError(f"{output} is not named as an SVG or PNG file. End its name in .svg or .png.")
    if not study.tracked_model.exists():
        raise InputError("This study has no model yet. Make one with `aliquot run`.")
    facts = Facts(study)
    units = facts.cohort.units if facts.has_pictures else None
    if units is not None and sample in units and sample not in facts.cohort.ids:
        answers = DrivenAnswers(facts)
        image = draw_answer(answers.of(answers.names.index(sample)), kind)
    else:
        image = _drawn_sample(facts, sample, kind)
    try:
        output.write_bytes(image)
    except OSError as error:
        raise InputError(f"{output} cannot be written: {error.strerror}. Give another --output.") from None


def _drawn_sample(facts: Facts, sample: str, kind: str) -> bytes:
    whole = explain_samples(facts, [sample])
    explanation, blocks = in_windows(whole), whole.by_block()
    waterfall, pictures = (
        Waterfall(facts, FeatureNames(facts), explanation, 0),
        pictures_of(facts, explanation.rows),
    )

    def draw(axes: Axes) -> None:
        waterfall.draw(axes)
        if len(blocks.columns.names) > 1:
            sums = zip(blocks.columns.names, blocks.values[0, :, waterfall.column], strict=True)
            each = ", ".join(
                f"{shortened(name)} {decimal(value, waterfall.digits, '+')}" for name, value in sums
            )
            axes.set_xlabel(f"{axes.get_xlabel()}\n{fill(f'By block: {each}', 80)}")
        for picture in pictures:
            draw_picture(axes.inset_axes((1.16, 0, 0.56, 1)), picture)
        truth = f"{shortened(sample, 40)}, truly {shortened(waterfall.truth)}"
        axes.set_title(f"{truth}: {waterfall.course}, out of fold", pad=10)

    return drawn(draw, (6.0, 3.4), kind=kind)

"""What a version must pass to become the champion."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from aliquot.estimators.parity import PARITY
from aliquot.evidence.intervals import Estimate
from aliquot.study.settings import Gates
from aliquot.targets.base import GateFigures
from aliquot.tracking.comparison import Comparer, Comparison
from aliquot.tracking.consent import CAUSE, holds_withdrawn
from aliquot.tracking.history import OVERRIDDEN, PROMOTED, RECALIBRATED, champions, set_champion
from aliquot.tracking.registry import CHAMPION, Registry, Version
from aliquot.tracking.trace import untraceable
from aliquot.tracking.verdict import Verdict
from aliquot_scorer.errors import InputError, suggestion
from aliquot_scorer.ledger.store import Location

_INCOMPARABLE = "comparability"  # lost, like a figure, by a version with other classes


def promote(
    registry: Registry,
    version: Version,
    reason: str,
    override: bool,
    tell: Callable[[str], None],
    dry_run: bool = False,
    ledger: Location | None = None,
) -> None:
    """Make the version the champion, telling each gate's verdict. A dry run moves nothing."""
    if override and not reason.strip():
        raise InputError('Overriding the gates needs a reason: add --reason "...".')
    champion = registry.version_of(CHAMPION)
    if champion == version.number:
        return
    against = _ChampionGates(registry, version, champion, ledger)
    verdicts = [*_own_verdicts(registry, version, against.figures), *against.verdicts()]
    if absent := registry.absence():
        tell(f"note  {absent} It is not compared with any champion among them.")
    if cause := untraceable(registry, version):
        tell(f"note  `aliquot trace` cannot find this version's commit. {cause}")
    for verdict in verdicts:
        tell(str(verdict))
    if not (failed := ", ".join(dict.fromkeys(each.check for each in verdicts if not each.passed))):
        action, why = RECALIBRATED if against.is_trade else PROMOTED, reason or "passed every gate"
    elif override:
        action, why = OVERRIDDEN, f"{reason} (failed: {failed})"
    else:
        raise InputError(
            f"Version {version.number} {'would not be' if dry_run else 'was not'} promoted: it failed "
            f'{failed}. To promote it anyway, add --override --reason "...".'
        )
    if not dry_run:
        set_champion(registry, version.number, champion, action, why)


def _own_verdicts(registry: Registry, version: Version, figures: GateFigures) -> Iterator[Verdict]:
    gates, metrics = registry.study.settings.gates, registry.metrics(version.number)
    if clash := registry.clash(version):
        yield Verdict("one model to a number", False, clash)
    if holds_withdrawn(registry, version):
        yield Verdict("consent", False, f"it {CAUSE}. `aliquot run` trains one without them")
    error = metrics["onnx_max_error"]
    yield Verdict("ONNX parity", error <= PARITY, f"the largest error is {error:.1e}, of {PARITY:g} allowed")
    if gates.above_chance:
        low = metrics[f"{figures.headline}_low"]
        yield Verdict("above chance", low > figures.chance, f"the {figures.title}'s lower bound is {low:.3f}")
    yield from _minimums(gates.minimum, metrics)


def _minimums(least: dict[str, float], metrics: dict[str, Any]) -> Iterator[Verdict]:
    numbers = [key for key, value in metrics.items() if isinstance(value, int | float)]
    for key, minimum in least.items():
        if key in numbers:
            yield Verdict(
                f"minimum {key}", metrics[key] >= minimum, f"{metrics[key]:.3f}, of {minimum:g} needed"
            )
        else:
            yield Verdict(f"minimum {key}", False, f"there is no such metric. {suggestion(key, numbers)}")


class _ChampionGates:
    """A version against the champion, and against each one before it, so that small losses cannot add up."""

    def __init__(
        self, registry: Registry, version: Version, champion: str | None, ledger: Location | None
    ) -> None:
        self._version, self._champion = version, champion
        self._gates: Gates = registry.study.settings.gates
        self._versions = {each.number: each for each in registry.versions()}
        self._champions = [each for each in champions(registry) if each.version in self._versions]
        self._comparer = Comparer(registry, ledger)
        self.figures = self._comparer.target(version).figures  # a bundle that cannot serve is past overriding
        self.is_trade = False  # of one rate for another, by a recalibration of the champion

    def verdicts(self) -> Iterator[Verdict]:
        # Newest first, as the comparison with the champion settles whether this is a recalibration.
        for number in dict.fromkeys(each.version for each in reversed(self._champions)):
            if number != self._version.number:
                yield from self._against(self._versions[number])

    def _against(self, other: Version) -> Iterator[Verdict]:
        headline, _, _, rates, balance = self.figures
        is_champion = other.number == self._champion
        gate = "no worse than the champion" if is_champion else f"no worse than version {other.number}"
        try:
            comparisons = self._comparer.compare(self._version, other)
        except InputError as error:
            yield self._verdict(gate, other, [_INCOMPARABLE], f"they cannot be compared. {error}".rstrip("."))
            return
        if is_champion and any(each.is_decisive and each.is_one_model for each in comparisons):
            self.is_trade = bool(self._lost(comparisons) - {headline})
        for each in comparisons:
            losses = each.losses(self._gates, self.is_trade)
            shown = dict.fromkeys([headline, *[balance or headline] * self.is_trade, *rates, *losses])
            changes = [_change(self._words(key), each.changes[key]) for key in shown if key in each.changes]
            evidence = f"{each.basis}: {', '.join(changes)}"
            if self.is_trade:
                evidence += (
                    f". As a recalibration, it may trade rates if {self._words(balance or headline)} holds"
                )
            yield self._verdict(gate, other, losses, evidence)

    def _verdict(self, gate: str, other: Version, losses: list[str], evidence: str) -> Verdict:
        accepted = self._accepted(other) if losses else {}
        for key in losses:
            if key in accepted:
                evidence += f". The loss of {self._words(key)} was accepted with version {accepted[key]}"
        if fresh := [key for key in losses if key not in accepted]:
            evidence += f". Lost: {', '.join(map(self._words, fresh))}"
        return Verdict(gate, not fresh, evidence)

    def _accepted(self, other: Version) -> dict[str, str]:
        """Figure: the later champion that was knowingly promoted without it, and is now the bar for it."""
        last = max(position for position, each in enumerate(self._champions) if each.version == other.number)
        accepted: dict[str, str] = {}
        for term in self._champions[last + 1 :]:
            if term.action in (OVERRIDDEN, RECALIBRATED):
                try:
                    lost = self._lost(self._comparer.compare(self._versions[term.version], other))
                except InputError:
                    lost = {_INCOMPARABLE}
                accepted |= dict.fromkeys(lost, term.version)
        return accepted

    def _lost(self, comparisons: Sequence[Comparison]) -> set[str]:
        return {key for each in comparisons for key in each.losses(self._gates, may_trade=False)}

    def _words(self, key: str) -> str:
        if key == self.figures.headline:
            return self.figures.title
        return key.replace("_", " ") if key == self.figures.balance else key


def _change(words: str, change: Estimate) -> str:
    interval = "" if math.isnan(change.low) else f" (95% interval {change.low:+.3f} to {change.high:+.3f})"
    return f"{words} {change.value:+.3f}{interval}"

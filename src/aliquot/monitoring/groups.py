"""The figures of one version's cases, or of some of them."""

import numpy as np

from aliquot.evidence.intervals import Estimate, enclosing, wilson
from aliquot.monitoring.findings import CallFigures, Group
from aliquot.monitoring.periods import Calendar
from aliquot.targets import target_of
from aliquot.targets.base import Live
from aliquot_scorer.arrays import BoolArray, IntArray
from aliquot_scorer.io.cells import key
from aliquot_scorer.ledger.counting import Counted
from aliquot_scorer.ledger.follow_up import calls_of, differs
from aliquot_scorer.targets.base import DecisionRule

NO_SITE, OTHER_SITES = "(no site)", "(other sites)"
_MOST_SITES = 20


class Groups:
    def __init__(self, rule: DecisionRule, counted: Counted) -> None:
        self._rule, self._cases, self._patients = rule, counted.cases, counted.patients
        calls, thirds = calls_of(self._cases)
        self._call_names = thirds or list(dict.fromkeys(each.prediction for each in rule.answers))
        places: dict[object, int] = {name: place for place, name in enumerate(self._call_names)}
        answers = [case.answer for case in self._cases]
        self._calls = np.array([places[each] for each in calls], np.int64)
        self._statuses = {
            status: np.array([each.status == status for each in answers], bool)
            for status in ("uncertain", "unfamiliar")
        }
        self._is_known = np.array([case.outcome is not None for case in self._cases], bool)
        self._is_waiting = np.array([case.held_back is not None for case in self._cases], bool)
        self.whole = self._of(np.arange(len(answers)), False)

    def by_period(self, calendar: Calendar) -> dict[int, Group]:
        times = [case.answer.origin.time for case in self._cases]
        return self._by(np.digitize(times, calendar.edges) - 1)

    def by_site(self) -> dict[str, Group]:
        """The largest first. Letter case and spacing make no other site."""
        sites = [case.site for case in self._cases]
        spellings = {key(site): site for site in reversed(dict.fromkeys(sites)) if site}
        if not spellings:
            return {}
        places = {name: place for place, name in enumerate(spellings)}
        codes = {site: places[key(site)] if site else len(places) for site in set(sites)}
        rows = np.array([codes[site] for site in sites])
        sizes, names = np.bincount(rows), [*spellings.values(), NO_SITE, OTHER_SITES]
        order = np.argsort(-sizes, kind="stable")
        groups = self._by(np.where(np.isin(rows, order[:_MOST_SITES]), rows, len(names) - 1))
        return {names[code]: groups[code] for code in (*order.tolist(), len(names) - 1) if code in groups}

    def _by(self, codes: IntArray) -> dict[int, Group]:
        present = np.unique(codes).tolist()
        if len(present) == 1:
            return {present[0]: self.whole}
        return {code: self._of(np.flatnonzero(codes == code), self.whole.is_withheld) for code in present}

    def _of(self, rows: IntArray, is_suspect: bool) -> Group:
        """Where the whole is known to be selected, a part need not prove so again."""
        if not len(rows):
            return Group(0, 0, {}, {}, False, None)
        calls, is_known, is_waiting = self._calls[rows], self._is_known[rows], self._is_waiting[rows]
        is_recorded = is_known | is_waiting
        patients = int(np.count_nonzero(np.bincount(self._patients[rows])))

        def share(flags: BoolArray) -> Estimate:
            return enclosing(flags.mean(), wilson(flags.mean(), patients * len(flags) / len(rows)))

        figures: dict[str, float] = {}
        shares = {"followed_up": is_recorded} | {name: flags[rows] for name, flags in self._statuses.items()}
        for name, flags in shares.items():
            found = share(flags)
            figures |= {name: found.value, f"{name}_low": found.low, f"{name}_high": found.high}
        is_withheld = differs(calls, is_known, None if is_suspect else patients)
        live = self._against_outcomes(known, is_withheld) if len(known := rows[is_known]) else None
        by_call = {
            name: CallFigures(share(is_called), int(is_called.sum()), share(is_known[is_called]))
            for place, name in enumerate(self._call_names)
            if (is_called := calls == place).any()
        }
        figures = (live.figures if live else {}) | figures
        return Group(
            len(rows), int(is_recorded.sum()), figures, by_call, is_withheld, live, int(is_waiting.sum())
        )

    def _against_outcomes(self, rows: IntArray, is_selected: bool) -> Live:
        cases, target = [self._cases[row] for row in rows.tolist()], target_of(self._rule)
        scores = np.array([case.answer.scores for case in cases], float)
        labels = target.labels_of([case.outcome.value for case in cases if case.outcome])[0]
        live = target.in_use(self._rule, scores, labels, self._patients[rows], is_selected)
        if samples := sum(case.answer.samples or 0 for case in cases):  # then each case is a unit
            figures = {key: value for key, value in live.figures.items() if not key.startswith("patient_")}
            return live._replace(figures=figures | {"samples": samples, "units": len(cases)})
        return live

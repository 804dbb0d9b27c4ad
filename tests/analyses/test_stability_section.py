import pytest

from aliquot.analyses import stability
from aliquot.analyses.stability import Selection, Stability
from aliquot.search.candidates import Candidate, Step
from tests.report.made_up import made_up

PANEL = (Step("panel", {"k": 1}),)


@pytest.mark.parametrize(
    ("steps", "index", "is_concern"), [(PANEL, 0.1, True), (PANEL, 0.9, False), ((), 0.1, False)]
)
def test_an_unstable_panel_is_a_concern_when_the_whole_average_rests_on_it(steps, index, is_concern):
    facts = made_up()
    members = (
        Candidate("lda", "table", PANEL, Step("lda")),
        Candidate("forest", "table", steps, Step("forest")),
    )
    vars(facts)["winner"] = Candidate("average", "table", members=members)
    found = Stability([Selection("lda", 2, 2, [1, 1], index, {"age": 0.5, "size": 0.5})])

    assert bool(stability.render(facts, found).concerns) is is_concern

from contextvars import copy_context

import pytest

from aliquot_scorer.errors import InputError
from aliquot_scorer.io.allowance import ALLOWANCE, LINES, Allowance, spend


def test_after_one_file_has_overdrawn_a_ration_the_next_is_refused_too():
    request = copy_context()
    request.run(ALLOWANCE.set, Allowance(0))
    for name, lines in (("large.csv", LINES.least + 1), ("small.csv", 1)):
        with pytest.raises(InputError, match=f"{name} is too large"):
            request.run(spend, LINES, lines, name)

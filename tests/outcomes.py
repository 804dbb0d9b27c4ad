"""A simulated table with an outcome of each sort."""

import numpy as np
import pandas as pd

SETTINGS = {
    "ordered": {"label": "grade", "target": "ordered"},
    "number": {"label": "dose", "target": "number"},
    "time": {"label": "died", "time": "days"},
}


def outcome_table(target, patients=60, seed=0, prefix="P"):
    """The outcome rises with `a` and falls with `b`. Only this target's columns are kept."""
    rng = np.random.default_rng(seed)
    a, b, noise = rng.normal(size=(3, patients)).round(2)
    level = a - 0.7 * b + 0.7 * noise
    event, end = 400 * rng.exponential(np.exp(0.7 * b - a)), rng.uniform(100, 1200, patients)
    outcomes = {
        "ordered": {"grade": np.array(["G1", "G2", "G3"])[np.digitize(level, [-0.6, 0.7])]},
        "number": {"dose": (50 + 10 * level).round(1)},
        "time": {"died": 1 * (event < end), "days": np.minimum(event, end).round()},
    }
    names = [f"{prefix}{number:03}" for number in range(patients)]
    groups = {"site": rng.choice(["north", "south"], patients), "sex": rng.choice(["f", "m"], patients)}
    return pd.DataFrame({"patient": names, **groups, "a": a, "b": b, **outcomes[target]})

"""The fixed weights of `containment`, as `python -m experiments.weights` prints them."""

WEIGHTS: dict[str, dict[str, float]] = {
    "combined": {
        "child.up": 1.31,
        "parent.down": 0.83,
        "child.usually_down": -0.54,
        "parent.usually_up": -0.95,
        "parent.itself_neutral": -0.75,
        "child.subwords": -0.88,
        "parent.up": -0.69,
        "child.usually_up": 0.37,
        "parent.down_trace": -0.26,
        "child.own_in_own": 0.18,
        "parent.own_trace": -0.18,
        "parent.neutral_in_own": -0.17,
        "parent.neutral_trace": 0.20,
        "bias": -5.0,
    },
    "head": {
        "child.up": 1.42,
        "child.down": -0.09,
        "parent.down": 0.92,
        "child.usually_down": -0.5,
        "parent.itself_neutral": -0.8,
        "child.subwords": -0.64,
        "parent.up": -0.57,
        "parent.usually_up": -0.97,
        "child.usually_up": 0.29,
        "parent.neutral": -0.18,
        "bias": -5.0,
    },
    "conceptor": {
        "child.own_in_up": 0.72,
        "parent.up_in_down": 0.46,
        "parent.neutral_in_down": 0.14,
        "parent.up_in_up": -0.59,
        "parent.up_trace": 0.78,
        "parent.neutral_in_own": -0.34,
        "parent.down_trace": -0.52,
        "bias": -4.0,
    },
}
"""By choice of evidence, the weight of each reading. docs/method.md says what each one reads."""

ODDS = {"combined": (0.96, -3.1), "head": (0.96, -3.1), "conceptor": (0.96, -3.1)}
"""The slope and level that turn a weighted sum into an arc's log-odds against having no parent."""

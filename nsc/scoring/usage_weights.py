"""The weights of usage, by what they weigh; docs/method.md explains them.

`python -m experiments.usage_weights` writes this file.
"""

WEIGHTS: dict[str, dict[str, float]] = {
    "familiar": {"level": 5.33, "masked": 0.45, "like_down": 11.26, "splits": -2.44},
    "known": {
        "like_down": -0.86,
        "passed": -0.34,
        "masked": -0.2,
        "asked": 0.17,
        "asked_down": 3.01,
        "usual": 0.32,
        "subwords": 1.11,
        "level": 0.99,
    },
    "unknown": {
        "like_down": 6.5,
        "passed": 9.24,
        "masked": 0.17,
        "asked": 0.38,
        "asked_down": -4.44,
        "usual": -0.07,
        "subwords": 0.96,
        "level": -0.47,
    },
    "parent": {"unknown": -2.9},
    "statements": {"stated": 1.42},
}

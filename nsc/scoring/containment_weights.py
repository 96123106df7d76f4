"""The fixed weights of `containment`, by evidence; docs/method.md explains them.

`python -m experiments.weights` writes this file.
"""

WEIGHTS: dict[str, dict[str, dict[str, float]]] = {
    "combined": {
        "contains": {
            "child.up": 1.44,
            "parent.down": 0.44,
            "parent.quota": 0.88,
            "child.quota": -0.59,
            "parent.itself_down": -1.24,
            "parent.up": -0.6,
            "child.usually_down": -0.3,
            "child.neutral": -0.45,
            "parent.up_in_down": 0.39,
            "parent.up_in_up": -0.57,
            "child.subwords": -0.27,
            "parent.usually_up": -0.42,
            "level": -0.29,
            "toward": 2.27,
        },
        "closeness": {
            "child.up": 0.17,
            "parent.down": 0.39,
            "parent.itself_down": 0.48,
            "child.neutral": 0.36,
            "overlap": 1.99,
            "present": -1.42,
        },
        "parent": {
            "level": -3.91,
            "contains": 0.06,
            "related": 0.25,
            "chance": 2.54,
            "nearest": 0.48,
        },
        "family": {
            "odds": 0.97,
            "level": 0.44,
            "siblings": 0.19,
            "depth": -0.78,
            "reversed": -1.66,
        },
    },
    "head": {
        "contains": {
            "child.up": 2.11,
            "parent.down": 0.67,
            "child.down": -0.61,
            "parent.itself_down": -1.13,
            "parent.up": -1.19,
            "child.usually_down": -0.34,
            "child.neutral": -0.49,
            "child.subwords": -0.34,
            "level": 0.05,
        },
        "closeness": {"child.down": 0.94, "parent.down": 0.42},
        "parent": {
            "level": -3.04,
            "contains": 0.32,
            "related": 0.26,
            "chance": 0.21,
            "nearest": 0.24,
        },
        "family": {
            "odds": 0.94,
            "level": 0.38,
            "siblings": 0.38,
            "depth": -1.02,
            "reversed": -1.18,
        },
    },
    "conceptor": {
        "contains": {
            "parent.up_in_down": 0.93,
            "parent.quota": 2.15,
            "parent.down_in_up": -0.5,
            "child.quota": -1.15,
            "parent.neutral_in_neutral": -0.26,
            "child.neutral_in_own": 0.16,
            "child.own_in_up": 0.23,
            "child.own_in_neutral": -0.4,
            "level": 0.03,
            "toward": 2.31,
        },
        "closeness": {"child.own_in_up": 0.58, "overlap": 2.0, "present": -1.33},
        "parent": {
            "level": -2.18,
            "contains": 0.26,
            "related": 0.69,
            "chance": 0.16,
            "nearest": 0.14,
        },
        "family": {
            "odds": 0.92,
            "level": 0.34,
            "siblings": 0.43,
            "depth": -1.04,
            "reversed": -1.13,
        },
    },
}

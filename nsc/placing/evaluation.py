"""How well terms of known parents were placed, beside the baselines."""

from nsc.evaluation.baselines import run_baselines
from nsc.evaluation.benchmark import PlacingBenchmark
from nsc.evaluation.metrics import calibration_metrics
from nsc.evaluation.placing_gold import Answers
from nsc.evaluation.predictions import PlacingPredictions, estimate
from nsc.evaluation.scorecard import Scorecard
from nsc.options.run import Options
from nsc.placing.placements import Placements

_BASELINES = ("ends_in_parent", "ends_in_or_root", "nearest", "parent_of_nearest")


def evaluate_placements(placed: Placements, answers: Answers, options: Options) -> Scorecard:
    """The figures of the terms that have answers, and that the taxonomy does not hold already."""
    answers = {key: true for key, true in answers.items() if key not in placed.existing}
    new = {key: placed.concepts[key] for key in answers}
    benchmark, rows = PlacingBenchmark(placed.taxonomy, new, answers), [placed.rows[k] for k in new]
    ranked = ([placed.nodes[place] for place in row] for row in placed.ranking.parents[rows])
    own = PlacingPredictions(benchmark, dict(zip(new, ranked, strict=True)))
    hits, attached = own.ranks == 1, placed.attached[rows]
    error = calibration_metrics(placed.ranking.probabilities[rows, 0], hits)["calibration_error"]
    facts = {"judged": len(new), "calibration_error": error}
    facts |= {"attached_precision": float(hits[attached].mean())} if attached.any() else {}
    rivals = run_baselines(_BASELINES, benchmark, None, options)
    baselines = {name: estimate(rival, options.seed) for name, rival in rivals}
    return Scorecard("placing", estimate(own, options.seed), facts, baselines)

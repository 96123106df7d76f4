"""Replay a reviewer who is always right, and plot edge F1 against the decisions that it takes.

It takes one branch from each of four taxonomies that no weight was fitted on, as bare labels under
a given root. Run it from the checkout, with the data in ../shared/data.

Examples:
    python -m experiments.reviewing
    python -m experiments.reviewing heuristic=containment
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import hydra
import numpy as np
from matplotlib.figure import Figure
from omegaconf import DictConfig

from experiments.study import BLUE, GREY, ORANGE, arguments, save_figure, save_rows
from nsc import Concept, Constraints, read_taxonomy
from nsc.api import pipeline
from nsc.api.scores import Result
from nsc.cli.config import to_options
from nsc.cli.jobs import job
from nsc.cli.launch import launch
from nsc.cli.recording import recorded
from nsc.cli.schema import CONF_DIR
from nsc.evaluation.branches import branch_benchmark
from nsc.options.run import Options
from nsc.pages.review.queue import ranked_terms, sizes_below, sureness
from nsc.pages.review.session import Review
from nsc.pages.review.steps import Steps

DEV = Path("../shared/data/collection/dev")
TAXONOMIES = ("anzsrc_seo", "open_images", "stw", "unspsc")
TARGET = 0.9
ORDERS = 3


def draft(name: str, options: Options) -> Result:
    branch = branch_benchmark(read_taxonomy(DEV / f"{name}.tsv"), limit=1)
    [tree] = branch.trees
    concepts = {key: Concept(branch.described[key].label) for key in tree.terms}
    rooted = replace(options, constraints=Constraints(root=tree.root))
    return pipeline.run(concepts, tree.gold, rooted)


def replay(
    result: Result, seed: int | None = None, follow: bool = True, knowing: bool = False
) -> list[float]:
    """Edge F1 after each decision, up to the target. With a seed, terms come in random order.

    At each term the reviewer accepts it or gives it a true parent, and then adds any further true
    parents. Each of these is one decision. One who is `knowing` skips the terms that are right.
    """
    assert result.gold
    with TemporaryDirectory() as folder:
        review = Review(result, Path(folder), follow=follow)
        gold = {(review.index[parent], review.index[child]) for parent, child in result.gold.arcs}
        truth = [{p for p, c in gold if c == child} for child in range(len(result.terms))]
        turns = np.random.default_rng(seed).permutation(len(result.terms))

        def edge_f1() -> float:
            drawn = {(p, child) for child, ps in enumerate(review.now.parents) for p in ps}
            return 2 * len(drawn & gold) / (len(drawn) + len(gold))

        curve = [edge_f1()]
        while curve[-1] < TARGET:
            queue = ranked_terms(review, sureness(review), sizes_below(review.now.parents))
            if knowing:
                queue = [term for term in queue if set(review.now.parents[term]) != truth[term]]
            term = queue[0] if seed is None else min(queue, key=turns.__getitem__)
            curve += [edge_f1() for _ in _correct(review, term, sorted(truth[term]))]
    return curve[: int(np.argmax(np.array(curve) >= TARGET)) + 1]


def _correct(review: Review, term: int, true: list[int]) -> Iterator[None]:
    drawn, steps = set(review.now.parents[term]), Steps(review)
    if not true:
        review.take(steps.top(term))
    elif drawn and drawn <= set(true):
        review.take(steps.accept(term))
    else:
        review.take(steps.move(term, true[0], force=True))
    yield
    for parent in sorted(set(true) - set(review.now.parents[term])):
        review.take(Steps(review).also(term, parent, force=True))
        yield


@hydra.main(config_path=str(CONF_DIR), config_name="config", version_base="1.3")
@job
def main(cfg: DictConfig) -> None:
    with recorded(cfg, "reviewing") as (output, run):
        options, rows = to_options(cfg), []
        figure = Figure(figsize=(3.6 * len(TAXONOMIES), 3.2), layout="constrained")
        panels = figure.subplots(1, len(TAXONOMIES), sharey=True)
        for label, axes in zip(TAXONOMIES, panels, strict=True):
            result = draft(label, options)
            queued, unaided = replay(result), replay(result, follow=False)
            shuffled = [replay(result, seed) for seed in range(ORDERS)]
            for seed, curve in enumerate(shuffled):
                axes.plot(
                    curve, color=GREY, alpha=0.5, lw=1, label=None if seed else "random order"
                )
            axes.plot(unaided, color=ORANGE, ls="--", label="queue, follow=false")
            axes.plot(queued, color=BLUE, lw=2, label="queue")
            axes.axhline(TARGET, color=GREY, ls=":", lw=1)
            axes.set(title=f"{label} ({len(result.terms)} terms)", xlabel="decisions")
            random = float(np.mean([len(curve) - 1 for curve in shuffled]))
            rows.append(
                {
                    "taxonomy": label,
                    "draft_f1": queued[0],
                    "queue": len(queued) - 1,
                    "unaided": len(unaided) - 1,
                    "random": random,
                    "share": (len(queued) - 1) / random,
                    "oracle": len(replay(result, follow=False, knowing=True)) - 1,
                }
            )
            run.log_metrics({f"share/{label}": (len(queued) - 1) / random})
        panels[0].set_ylabel("edge F1")
        panels[0].legend(frameon=False, loc="lower right")
        save_rows(output.staging / "reviewing.tsv", rows)
        save_figure(output.staging / "reviewing.png", figure)


if __name__ == "__main__":
    launch(main, arguments("heuristic=learned", "model.quantize=int8", "resamples=0"))

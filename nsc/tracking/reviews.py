"""A finished review as an MLflow run, under the run that it corrected."""

import re
from collections import Counter
from pathlib import Path

from nsc.pages.review.outcome import changes
from nsc.pages.review.queue import open_terms
from nsc.pages.review.session import Review
from nsc.tracking.runs import Run, start_run
from nsc.tracking.store import explained


def record_review(
    uri: str | None, experiment: str | None, review: Review, files: list[Path]
) -> str:
    """Log the files and the review's counts, and say where. None means the run's own setting."""
    own = review.result.config.get("tracking", {})
    experiment = str(experiment or own.get("experiment") or "nsc")
    name, config = f"review {review.folder.name}", {"folder": str(review.folder)}
    with start_run(uri or own.get("uri"), experiment, name, config, command="review") as run:
        if source := _source(run, review):
            run.log_tags({"mlflow.parentRunId": source, "nsc.reviewed_run": source})
        run.log_tags(review.result.provenance)
        run.log_metrics(_counts(review))
        run.log_files(files)
        # The files lie in a temporary folder.
        run.log_tags({"nsc.folder": review.folder})
    link = "under its run" if source else "though that store lacks the run that it reviews"
    return f"Recorded as “{name}” in MLflow ({run.store}), {link}."


def _source(run: Run, review: Review) -> str | None:
    """The newest finished run that wrote the folder. The first release kept its name as typed."""
    typed = review.result.config.get("output_dir")
    with explained(run.store):
        experiments = [one.experiment_id for one in run.client.search_experiments()]
        for key, value in (("tags.`nsc.folder`", review.folder), ("params.output_dir", typed)):
            # A filter cannot escape a quote, so anything but plain characters matches any one.
            pattern = re.sub(r"[^\w =.,/:-]", "_", str(value))
            found = run.client.search_runs(experiments, f"{key} LIKE '{pattern}'") if value else []
            for one in found:
                names = (one.data.tags.get("nsc.folder"), one.data.params.get("output_dir"))
                wrote = one.data.tags.get("nsc.command", "run") in ("run", "extend")
                if wrote and one.info.status == "FINISHED" and str(value) in names:
                    return str(one.info.run_id)
    return None


def _counts(review: Review) -> dict[str, float]:
    kinds = Counter(change.change for _, change in changes(review))
    counts: dict[str, float] = {
        "steps": len({decision.step for decision in review.decisions}),
        "decided_terms": len(review.now.settled),
        "undecided_terms": len(open_terms(review)),
    }
    return counts | {f"{kind.replace(' ', '_')}_terms": count for kind, count in kinds.items()}

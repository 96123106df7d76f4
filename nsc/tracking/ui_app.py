"""MLflow's server, opening on a table of runs with metrics. Only its own process imports this.

MLflow keeps the choice of view and of columns in the browser. By default every link to an
experiment leads to its GenAI page, the table shows no metric, and a chat panel covers a quarter.
"""

import os
from pathlib import Path

from flask import render_template_string, request
from mlflow import MlflowClient
from mlflow.server import app as pages
from mlflow.server.fastapi_app import app

__all__ = ["app"]

_RECENT_RUNS = 100
_MOST_COLUMNS = 4

# A column is offered once, so one that the user hides stays hidden.
_DEFAULTS = """<script>
localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] ??= "true";
for (const [id, metrics] of Object.entries({{ metrics | tojson }})) {
  const key = `MLflowLocalStorage-1.1-ExperimentPage-["${id}"]-ReactComponentState`;
  const state = JSON.parse(localStorage[key] ?? "{}");
  const offered = JSON.parse(localStorage[`nsc.columns.${id}`] ?? "[]");
  const fresh = metrics.map((name) => "metrics.`" + name + "`").filter((c) => !offered.includes(c));
  if (!fresh.length) continue;
  state.selectedColumns = [...new Set([...(state.selectedColumns ?? []), ...fresh])];
  localStorage[key] = JSON.stringify(state);
  localStorage[`nsc.columns.${id}`] = JSON.stringify([...offered, ...fresh]);
}
</script>"""


def leading_metrics(client: MlflowClient) -> dict[str, list[str]]:
    """By experiment, the recent runs' leading metrics, or with no gold their first ones."""
    leading = {}
    for experiment in client.search_experiments():
        runs = client.search_runs([experiment.experiment_id], max_results=_RECENT_RUNS)
        firsts = sorted(min(run.data.metrics) for run in runs if run.data.metrics)
        # A sweep's trials have the metric under its plain name only.
        headlines = [name.removeprefix("1. ") for name in firsts if name.startswith("1. ")]
        names = dict.fromkeys(headlines or firsts)
        leading[experiment.experiment_id] = list(names)[:_MOST_COLUMNS]
    return leading


@pages.before_request
def _front_page() -> str | None:
    if request.path != "/":
        return None
    metrics = leading_metrics(MlflowClient(os.environ["MLFLOW_BACKEND_STORE_URI"]))
    page = Path(pages.static_folder or "", "index.html").read_text(encoding="utf-8")
    return page.replace(
        "</head>", render_template_string(_DEFAULTS, metrics=metrics) + "</head>", 1
    )

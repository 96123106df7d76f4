"""MLflow's server, opening in its "Model training" view. Only the server's process imports this.

MLflow keeps the choice of view in the browser, and by default every link to an experiment leads to
its GenAI page.
"""

from pathlib import Path

from flask import request
from mlflow.server import app as pages
from mlflow.server.fastapi_app import app

__all__ = ["app"]

_DEFAULT_VIEW = (
    """<script>localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"'</script>"""
)


@pages.before_request
def _front_page() -> str | None:
    if request.path != "/":
        return None
    page = Path(pages.static_folder or "", "index.html").read_text(encoding="utf-8")
    return page.replace("</head>", f"{_DEFAULT_VIEW}</head>", 1)

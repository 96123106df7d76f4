"""A review driven as its page drives it, with terms named by their labels."""

import csv

from fastapi.testclient import TestClient

import nsc
from nsc.pages.review.extensions import with_whole_taxonomy
from nsc.pages.review.routes import review_app
from nsc.pages.review.session import Review


class Reviewer:
    def __init__(self, result, folder, record=None, **options):
        folder.mkdir(exist_ok=True)
        self.folder, self.log = folder, folder / "decisions.tsv"
        app = review_app(Review(with_whole_taxonomy(result, folder), folder, **options), record)
        self.client = TestClient(app, base_url="http://127.0.0.1")
        self.state = self.client.get("/api/state").json()

    @property
    def terms(self):
        labels, gone = self.state["labels"], self.state["gone"]
        return {label: term for term, label in enumerate(labels) if term not in gone}

    @property
    def parents(self):
        labels, parents = self.state["labels"], self.state["parents"]
        return {label: {labels[p] for p in parents[term]} for label, term in self.terms.items()}

    def named(self, part):
        return {self.state["labels"][term] for term in self.state[part]}

    def attempt(self, action, term=None, other=None, **more):
        """The server's reason for refusing, or None."""
        asked = {"revision": self.state["revision"], "action": action, "force": True, **more}
        asked |= {"term": term and self.terms[term], "other": other and self.terms[other]}
        response = self.client.post("/api/act", json=asked)
        if response.status_code != 200:
            return response.json()["detail"]
        self.state = response.json()
        return None

    def do(self, *step, **more):
        assert self.attempt(*step, **more) is None
        return self.parents

    def download(self, name):
        path = self.folder / name
        path.write_bytes(self.client.get(f"/api/files/{name}").raise_for_status().content)
        return path

    def downloaded(self, suffix=".csv"):
        taxonomy = nsc.read_taxonomy(self.download(f"reviewed{suffix}"))
        found = parents_in(taxonomy.graph)
        assert len(found) == len(taxonomy.graph)
        return found

    def changes(self):
        rows = csv.reader(self.download("changes.tsv").read_text().splitlines(), delimiter="\t")
        return [(change, term, old, new, by) for change, term, _, old, new, by in rows][1:]


def parents_in(graph):
    labels = {node: label or node for node, label in graph.nodes(data="label")}
    return {labels[node]: {labels[parent] for parent in graph.pred[node]} for node in graph}

"""A causal test of an arc: erasing the parent should take the child with it, not the reverse."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np

from nsc.api.encoder import Encoder
from nsc.clouds.sources.frames import frames_of
from nsc.errors import NSCError
from nsc.text.frame_files import load_reference

if TYPE_CHECKING:
    import pandas as pd

_BYSTANDERS = 4
_ENDS = np.array([0, -1, 1])
_COLUMNS = ("parent", "child", "child_loss", "sibling_loss", "asymmetry", "low", "high")


def erasure_asymmetry(
    encoder: Encoder,
    arcs: nx.DiGraph | Iterable[tuple[str, str]],
    *,
    layers: int | Iterable[int] | None = None,
    control: str | None = None,
) -> "pd.DataFrame":
    """For each arc, what erasing the parent costs the child, and erasing the child its siblings.

    A loss is the fall in the parent's log-probability in a term's up frames, less the same fall
    for unrelated nouns. `low` and `high` bound the asymmetry, at 95% over the frames. An only
    child has no siblings, and so no asymmetry.
    """
    import pandas as pd
    from scipy.stats import t

    from nsc.models.interventions import slot_logs
    from nsc.models.lens import own_tokens

    graph, options, network = _graph(arcs), encoder.options, encoder._network
    frames = [frame for frame in frames_of(options, network.info) if frame.kind == "up"]
    if len(frames) < 2:
        raise NSCError("The asymmetry is measured over up frames; give at least two.")
    label = {node: graph.nodes[node].get("label", node) for node in graph}
    nouns = load_reference(options.contexts.reference, options.encoding)
    nouns = tuple(noun for noun in nouns if noun not in label.values())
    bystanders = nouns[:: max(1, len(nouns) // _BYSTANDERS)][:_BYSTANDERS]
    contrast, tokens = encoder._contrast(layers, ()), own_tokens(network)

    def logs(parent: str, children: list[str]) -> np.ndarray:
        """[children, frames]"""
        terms = [*(label[child] for child in children), *bystanders]
        passages = [frame.fill(term) for term in terms for frame in frames]
        found = slot_logs(network, tokens, passages, [label[parent]]).reshape(len(terms), -1)
        return found[: len(children)] - found[len(children) :].mean(axis=0)

    def erased(term: str, parent: str, children: list[str]) -> np.ndarray:
        with encoder.erase(contrast.concept([label[term]]), control=control, seed=options.seed):
            return logs(parent, children)

    rows = []
    for parent in (node for node in graph if graph[node]):
        children = list(graph[parent])
        before = logs(parent, children)
        losses = before - erased(parent, parent, children)
        for place, child in enumerate(children):
            spread = np.full(len(frames), np.nan)
            if siblings := children[:place] + children[place + 1 :]:
                spread = (np.delete(before, place, 0) - erased(child, parent, siblings)).mean(
                    axis=0
                )
            gaps = losses[place] - spread
            margin = t.ppf(0.975, len(gaps) - 1) * gaps.std(ddof=1) / len(gaps) ** 0.5
            figures = losses[place].mean(), spread.mean(), *(gaps.mean() + margin * _ENDS)
            rows.append((parent, child, *map(float, figures)))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _graph(arcs: Any) -> nx.DiGraph:
    if isinstance(arcs, nx.DiGraph):
        return arcs
    pairs = list(arcs) if isinstance(arcs, Iterable) else [arcs]
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise NSCError("arcs is not valid; give result.graph, or (parent, child) pairs.")
    return nx.DiGraph(list(map(tuple, pairs)))

"""The explorer's statistics by plain loops, to check the fast ones and the page against."""

from collections import Counter, namedtuple
from itertools import groupby

import numpy as np

from nsc.pages.explorer.index import Index, Layer
from nsc.pages.explorer.text import split_text

Span = namedtuple("Span", "cluster words")


class Counts:
    def __init__(self, text, labels):
        self.sentences = []
        for number in range(len(text.sentences)):
            positions = range(text.bounds[number], text.bounds[number + 1])
            self.sentences.append(
                [
                    Span(cluster, [text.forms[position].lower() for position in run])
                    for cluster, run in groupby(positions, key=lambda p: int(labels[p]))
                ]
            )
        self.spans = [span for sentence in self.sentences for span in sentence]
        self.counts = Counter((word, span.cluster) for span in self.spans for word in span.words)
        totals = Counter(word for span in self.spans for word in span.words)
        self.membership = {key: count / totals[key[0]] for key, count in self.counts.items()}

    def selected(self, cluster, low, high):
        return {
            w for (w, c), share in self.membership.items() if c == cluster and low <= share <= high
        }

    def passes(self, members=None, lengths=None):
        """Whether the brushes let a pair of spans count."""
        selected = members and self.selected(*members)

        def check(left, right):
            if members:
                tested = [span for span in (left, right) if span.cluster == members[0]] or [left]
                if not all(selected & set(span.words) for span in tested):
                    return False
            return all(
                lengths[1] <= min(len(span.words), 8) <= lengths[2]
                for span in (left, right)
                if lengths and span.cluster == lengths[0]
            )

        return check

    def pairs(self, members=None, lengths=None):
        """(left cluster, right cluster, spacing) to a list of (sentence, left span, right span)."""
        found, passes = {}, self.passes(members, lengths)
        for number, spans in enumerate(self.sentences):
            for place, left in enumerate(spans):
                for spacing, right in enumerate(spans[place + 1 : place + 6]):
                    if passes(left, right):
                        key = (left.cluster, right.cluster, spacing)
                        found.setdefault(key, []).append((number, left, right))
        return found

    def grid(self, k, members=None, lengths=None):
        grid = np.zeros((k, k, 5), dtype=int)
        for key, matches in self.pairs(members, lengths).items():
            grid[key] = len(matches)
        return grid.tolist()


def random_index(seed, k=6, content=None, title="random"):
    """Labels with no model behind them, sticky enough to make long spans."""
    rng = np.random.default_rng(seed)
    if content is None:
        words = ["the", "The", "whale", "sea", "old", "ship", ",", "Ahab", "of", "rope", "a", "b"]
        often = 1 / np.arange(1, len(words) + 1)
        sentences = [
            rng.choice(words, rng.integers(1, 30), p=often / often.sum()) for _ in range(40)
        ]
        content = "\n\n".join(map(" ".join, sentences))
    text = split_text(content)

    def layer():
        draws = rng.integers(k, size=len(text), dtype=np.uint8)
        labels = draws[np.cumsum(rng.random(len(text)) < 0.45).clip(max=len(text) - 1)]
        labels[:k] = np.arange(k)
        return Layer(labels, 1.0, ((0, 1, 0.5), (0, 2, 0.25)))

    return Index(title, "none", "0", 2, text, {1: layer(), 2: layer()})

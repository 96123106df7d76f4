"""How often a corpus's statements agree with the everyday list's own relations.

python -m experiments.statements CORPUS...
"""

import sys

import networkx as nx

from nsc.options.contexts import Contexts, Corpus
from nsc.taxonomy.gold import builtin_gold
from nsc.text.sampling import sample_contexts
from nsc.text.terms import builtin_terms


def main(paths: list[str]) -> None:
    terms = builtin_terms("everyday")
    ancestors = nx.transitive_closure(nx.DiGraph(builtin_gold("everyday").arcs))
    print(f"chance: {ancestors.number_of_edges() / len(terms) / (len(terms) - 1):.1%}")
    for path in paths:
        samples = sample_contexts(Corpus(path), terms, Contexts(), seed=0)
        stated = [(said, child) for child in terms for said in samples[child].statements]
        right = [said for said, child in stated if ancestors.has_edge(said.parent, child)]
        total, agreeing = sum(said.count for said, _ in stated), sum(said.count for said in right)
        print(f"{path}: {len(right)} of {len(stated)} pairs, {agreeing} of {total} statements")


if __name__ == "__main__":
    main(sys.argv[1:])

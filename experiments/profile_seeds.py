"""How often a profile calls a best layer significant in small models with random weights.

    python -m experiments.profile_seeds 100

The control is another draw of random weights. The second count leaves it out, as
`untrained=false` does, so that only the test against shuffled labels stands in the way.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import pandas as pd
import torch
from transformers import AutoTokenizer, GPT2Config, GPT2Model

import nsc
from nsc.workbench.inference import Inference
from nsc.workbench.layer_profile import for_profile
from nsc.workbench.outcomes import Measurer

CATEGORIES = Path(__file__).parent / "data" / "categories.tsv"
SHAPE = GPT2Config(n_embd=32, n_layer=4, n_head=2, n_positions=64, initializer_range=0.2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int)
    table = pd.read_csv(CATEGORIES, sep="\t", comment="#").query("split == 'test'")
    arcs = [(row.category, word) for row in table.itertuples() for word in row.members.split()[:4]]
    concepts = {term: nsc.Concept(term) for arc in arcs for term in arc}
    tokenizer, fired = AutoTokenizer.from_pretrained("openai-community/gpt2"), Counter[str]()
    for seed in range(parser.parse_args().seeds):
        torch.manual_seed(1_000_000 + seed)  # not the control's
        with tempfile.TemporaryDirectory() as cache:
            nouns = Path(cache) / "nouns.txt"
            nouns.write_text("river\nhammer\nidea\nuncle\n")
            keys = {"cache_dir": cache, "contexts": nsc.Contexts(reference=nouns), "seed": seed}
            keys |= {"relatedness": False, "solver": "tree"}
            options = for_profile(
                nsc.Encoder(GPT2Model(SHAPE), tokenizer=tokenizer, **keys).options
            )
            measurer = Measurer(concepts, nsc.Gold(tuple(arcs)), options)
            outcomes = measurer.of_model(options, with_untrained=True)
        alone = [one for one in outcomes if not one.control_of]
        for name, some in {"with the control": outcomes, "without": alone}.items():
            fired[name] += int(Inference({"model": some}, seed).best().significant.any())
        print(f"of {seed + 1} seeds: {dict(fired)}", flush=True)


if __name__ == "__main__":
    main()

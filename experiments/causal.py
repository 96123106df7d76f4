"""Erasing and steering categories in a left-to-right model, beside the controls.

    python -m experiments.causal openai-community/gpt2 ../shared/data erase steer
    python -m experiments.causal openai-community/gpt2 ../shared/data tune

`tune` is `erase` on the tuning categories. Every other study reads the test categories.
"""

import argparse
import gzip
import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import brentq

import nsc
from nsc.models.interventions import slot_logs
from nsc.models.lens import own_tokens
from nsc.text.frames import Frame

CATEGORIES = Path(__file__).parent / "data" / "categories.tsv"
QUESTION = Frame("up", "The {term} is a type of [MASK]")
OPENINGS = (
    "Yesterday I saw a",
    "She told me about the",
    "It all began with a",
    "He had never seen a",
)
SEEN = 7
TEXT_TOKENS, NEW_TOKENS, SAMPLES = 128, 8, 24
STEERED_PERPLEXITY, STEERED_LAYERS, STEERED_DAMPING = 1.3, range(1, 10), 0.1
CONTROLS = (None, "mean", "leace", "random")

Change = Callable[[str], AbstractContextManager]


class Study:
    """Eight categories. Each has a passage of a novel of its own, for perplexity."""

    def __init__(self, encoder: nsc.Encoder, data: Path, split: str) -> None:
        rows = (line.split("\t") for line in CATEGORIES.read_text().splitlines())
        self.members = {row[1]: row[2].split() for row in rows if row[0] == split}
        self.encoder, self.tokens = encoder, own_tokens(encoder._network)
        self.against = [word for words in self.members.values() for word in words[:SEEN]]
        book = "age-of-innocence" if split == "tune" else "adventures-of-sherlock-holmes"
        text = gzip.decompress((data / "gutenberg" / f"{book}.txt.gz").read_bytes()).decode()
        words = text.split()
        self.texts = {
            name: encoder.tokenizer(" ".join(words[5000 * place :][:160])).input_ids[:TEXT_TOKENS]
            for place, name in enumerate(self.members, 1)
        }

    def loss(self, name: str) -> float:
        ids = torch.tensor([self.texts[name]])
        return float(self.encoder.model(ids, labels=ids).loss)

    def accuracies(self, name: str) -> tuple[float, float]:
        """On the category's seven unseen members, and on two of each other category's."""
        names = list(self.members)
        asked = [(name, word) for word in self.members[name][SEEN:]]
        for other in names:
            turns = (names.index(name) + np.array([0, 3])) % SEEN if other != name else ()
            asked += [(other, self.members[other][SEEN + turn]) for turn in turns]
        passages = [QUESTION.fill(word) for _, word in asked]
        answers = slot_logs(self.encoder._network, self.tokens, passages, names).argmax(axis=1)
        right = answers == [names.index(category) for category, _ in asked]
        return right[:SEEN].mean(), right[SEEN:].mean()

    def mentions(self, name: str) -> tuple[float, float]:
        """The shares of sampled continuations that name any member, and an unseen one."""
        torch.manual_seed(0)
        tokenizer, members = self.encoder.tokenizer, self.members[name]
        tokenizer.pad_token, tokenizer.padding_side = tokenizer.eos_token, "left"
        inputs = tokenizer(list(OPENINGS * SAMPLES), return_tensors="pt", padding=True)
        made = self.encoder.model.generate(
            **inputs, do_sample=True, max_new_tokens=NEW_TOKENS, pad_token_id=tokenizer.eos_token_id
        )
        texts = tokenizer.batch_decode(made[:, inputs.input_ids.shape[1] :])
        any_, unseen = (
            np.mean([bool(re.search(rf"\b({'|'.join(words)})(e?s)?\b", t, re.I)) for t in texts])
            for words in (members, members[SEEN:])
        )
        return float(any_), float(unseen)

    def compare(self, changes: dict[str, Change], measure: Callable[[str], tuple]) -> None:
        """Print means over the categories with standard errors, and the conceptor's paired lead."""
        usual, firsts = np.array([self.loss(name) for name in self.members]), {}
        for label, change in ({"nothing": lambda _: nullcontext()} | changes).items():
            rows = []
            for name, loss in zip(self.members, usual, strict=True):
                with change(name):
                    rows.append((*measure(name), self.loss(name) - loss))
            means, errors = np.mean(rows, axis=0), np.std(rows, axis=0, ddof=1) / len(rows) ** 0.5
            means[-1] = np.exp(means[-1])
            errors[-1] *= means[-1]
            cells = (f"{mean:.3f} ± {error:.3f}" for mean, error in zip(means, errors, strict=True))
            print(label, *cells, sep="\t", flush=True)
            firsts[label] = np.array(rows)[:, 0]
        lead = firsts["conceptor"] - firsts["mean"]
        error = lead.std(ddof=1) / len(lead) ** 0.5
        print("conceptor less mean", f"{lead.mean():.3f} ± {error:.3f}", sep="\t", flush=True)

    def erase(self) -> None:
        """At the defaults, and so against the reference nouns."""
        contrast = self.encoder._contrast(None, ())

        def erasing(control: str | None = None, **fit: float) -> Change:
            return lambda name: self.encoder.erase(
                contrast.concept(self.members[name][:SEEN], **fit), control=control
            )

        changes = {
            "conceptor": erasing(),
            "mean": erasing("mean"),
            "leace": erasing("leace"),
            "random": erasing("random"),
        }
        print("erased\tthat category\tthe others\tperplexity")
        self.compare(changes, self.accuracies)

    def steer(self) -> None:
        """Each way of steering is given, for each category, the strength of equal perplexity."""
        contrast = self.encoder._contrast(STEERED_LAYERS, self.against)
        concepts = {
            name: contrast.concept(words[:SEEN], damping=STEERED_DAMPING)
            for name, words in self.members.items()
        }

        def steering(control: str | None, name: str) -> AbstractContextManager:
            allowed = self.loss(name) + np.log(STEERED_PERPLEXITY)

            def excess(strength: float) -> float:
                with self.encoder.steer(concepts[name], control=control, strength=strength):
                    return self.loss(name) - allowed

            # Past 1, a pull would overshoot the members' mean.
            strength = brentq(excess, 0, 1, xtol=0.002) if excess(1) > 0 else 1
            return self.encoder.steer(concepts[name], control=control, strength=strength)

        changes: dict[str, Change] = {c or "conceptor": partial(steering, c) for c in CONTROLS}
        print("steered\tany member\tan unseen member\tperplexity")
        self.compare(changes, self.mentions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data", type=Path)
    parser.add_argument("studies", nargs="+", choices=("tune", "erase", "steer"))
    given = parser.parse_args()
    torch.set_grad_enabled(False)
    encoder = nsc.Encoder(given.model)
    for name in given.studies:
        study = Study(encoder, given.data, "tune" if name == "tune" else "test")
        getattr(study, "erase" if name == "tune" else name)()


if __name__ == "__main__":
    main()

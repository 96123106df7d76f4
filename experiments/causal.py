"""Erasing and steering categories in a left-to-right model, beside the controls.

    python -m experiments.causal openai-community/gpt2 ../shared/data erase steer asymmetry
    python -m experiments.causal openai-community/gpt2 ../shared/data tune

`tune` is `erase` on the tuning categories. Every other study reads the test categories.
"""

import argparse
import gzip
import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import numpy as np
import torch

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
TEXT_TOKENS, NEW_TOKENS, SAMPLES = 64, 8, 4
STRENGTHS = {None: (0.5, 1.0, 2.0), "mean": (0.25, 0.5, 1.0)}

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
            name: encoder.tokenizer(" ".join(words[5000 * place :][:80])).input_ids[:TEXT_TOKENS]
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
        """Print means over the categories, each with its standard error."""
        usual = np.array([self.loss(name) for name in self.members])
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

    def erase(self) -> None:
        contrast = self.encoder._contrast(None, self.against)

        def erasing(control: str | None = None, **fit: float) -> Change:
            return lambda name: self.encoder.erase(
                contrast.concept(self.members[name][:SEEN], **fit), control=control
            )

        changes = {
            "conceptor": erasing(),
            "mean": erasing("mean"),
            "leace": erasing("leace"),
            "plain conceptor": erasing(aperture=3, damping=0, spread=1),
            "random": erasing("random"),
        }
        print("erased\tthat category\tthe others\tperplexity")
        self.compare(changes, self.accuracies)

    def steer(self) -> None:
        contrast = self.encoder._contrast(self.encoder._network.info.depth // 2, self.against)
        concepts = {name: contrast.concept(words[:SEEN]) for name, words in self.members.items()}

        def steering(control: str | None, strength: float) -> Change:
            return lambda n: self.encoder.steer(concepts[n], control=control, strength=strength)

        changes = {
            f"{control or 'conceptor'} {strength}": steering(control, strength)
            for control, strengths in STRENGTHS.items()
            for strength in strengths
        }
        print("steered\tany member\tan unseen member\tperplexity")
        self.compare(changes, self.mentions)

    def asymmetry(self) -> None:
        arcs = [(name, word) for name, words in self.members.items() for word in words[:2]]
        table = nsc.erasure_asymmetry(self.encoder, arcs)
        print(table.round(2).to_string(), table.mean(numeric_only=True).round(2), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data", type=Path)
    parser.add_argument("studies", nargs="+", choices=("tune", "erase", "steer", "asymmetry"))
    given = parser.parse_args()
    torch.set_grad_enabled(False)
    encoder = nsc.Encoder(given.model)
    for name in given.studies:
        study = Study(encoder, given.data, "tune" if name == "tune" else "test")
        getattr(study, "erase" if name == "tune" else name)()


if __name__ == "__main__":
    main()

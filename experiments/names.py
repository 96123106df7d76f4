"""Make nsc/text/data/names.txt: the words that English writes with a capital in mid-sentence.

python -m experiments.names WIKIPEDIA_FOLDER BOOKS_FOLDER
"""

import re
import sys
import textwrap
from collections import Counter
from pathlib import Path

from nsc.options.contexts import Corpus
from nsc.text.corpus import read_corpus
from nsc.text.inflection import plural, singular

LEAST_COUNT = 8
MOST_IN_LOWER_CASE = 0.04
"""Lower-case uses of either number, for each capitalised one. This keeps out teams like Tigers."""

TARGET = Path(__file__).parents[1] / "nsc" / "text" / "data" / "names.txt"
_MID_SENTENCE = re.compile(r"(?<=[a-z,] )[A-Za-z]{3,}\b")


def main(folders: list[str]) -> None:
    counts: Counter[str] = Counter()
    for folder in folders:
        for block in read_corpus(Corpus(folder), "Counting words"):
            counts.update(_MID_SENTENCE.findall(block))

    def is_name(word: str) -> bool:
        lower = word.lower()
        common = sum(counts[form] for form in {lower, singular(lower), plural(lower)})
        shouted = word.isupper() and counts[word.title()] > counts[word]
        return not shouted and common <= MOST_IN_LOWER_CASE * counts[word]

    names = sorted(word for word, count in counts.items() if count >= LEAST_COUNT and is_name(word))
    header = "# Words that take a capital in mid-sentence. experiments/names.py makes this list.\n"
    TARGET.write_text(header + textwrap.fill(" ".join(names), 100) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:])

"""The page of one word's senses."""

from nsc.clouds.sense_splitting import project
from nsc.clouds.word_senses import WordSenses
from nsc.pages.report.document import numbers, render_document

TYPICAL = 6


def render_senses(senses: WordSenses) -> str:
    plane = project(senses.cloud.states)
    cards = [
        {
            "name": name,
            "share": len(rows) / len(plane),
            "words": words,
            "contexts": [senses.context(row) for row in rows],
        }
        for name, rows, words in zip(
            senses.names, senses.members, senses.telling_words(), strict=True
        )
    ]
    points = [
        {"x": x, "y": y, "series": sense, "title": "".join(senses.context(row))}
        for sense, rows in enumerate(senses.members)
        for row in rows
        for x, y in [numbers(plane[row])]
    ]
    return render_document(
        "senses.html",
        scripts=["report/assets/charts.js", "report/assets/senses.js"],
        data={"names": senses.names, "points": points},
        senses=senses,
        cards=cards,
        typical=TYPICAL,
    )

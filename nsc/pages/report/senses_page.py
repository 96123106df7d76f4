"""The page of one word's senses."""

from nsc.clouds.senses import WordSenses, project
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
            senses.labels, senses.members, senses.telling_words(), strict=True
        )
    ]
    points = [
        {"x": x, "y": y, "series": sense, "title": "".join(senses.context(row))}
        for sense, rows in enumerate(senses.members)
        for row in rows
        for x, y in [numbers(plane[row], 4)]
    ]
    return render_document(
        "senses.html",
        scripts=["report/assets/charts.js", "report/assets/senses.js"],
        data={"names": senses.labels, "points": points},
        senses=senses,
        cards=cards,
        typical=TYPICAL,
    )

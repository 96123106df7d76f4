"""The explorer's page and JSON routes. Their parameters are those of the page's address."""

from itertools import pairwise
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query
from fastapi.responses import JSONResponse
from sklearn.metrics import normalized_mutual_info_score

from nsc.pages.explorer import flow, statistics
from nsc.pages.explorer import sentences as sentences_of
from nsc.pages.explorer.analysis import Analysis, Brushes, Range
from nsc.pages.explorer.index import Index
from nsc.pages.server import local_app

Word = Annotated[str, Query(min_length=1, max_length=200)]
Numbers = Annotated[str | None, Query(max_length=400)]

_SUGGESTIONS = 8
_FILES = Path(__file__).parent / "static"


def explorer_app(index: Index) -> FastAPI:
    router = APIRouter(prefix="/api")
    text = index.text
    analyses = {number: Analysis(text, layer) for number, layer in index.layers.items()}
    overviews = {
        number: {**analysis.overview(), "pairings": sentences_of.strongest_pairings(analysis)}
        for number, analysis in analyses.items()
    }
    agreement = [
        normalized_mutual_info_score(lower.labels, upper.labels)
        for lower, upper in pairwise(index.layers.values())
    ]

    def find_layer(layer: int) -> Analysis:
        if layer not in analyses:
            listed = ", ".join(map(str, analyses))
            raise HTTPException(404, f"Layer {layer} is not indexed; choose one of: {listed}.")
        return analyses[layer]

    AtLayer = Annotated[Analysis, Depends(find_layer)]

    @router.get("/index")
    def describe() -> JSONResponse:
        return JSONResponse(
            {
                "title": index.title,
                "model": index.model,
                "depth": index.depth,
                "words": len(text),
                "sentences": len(text.sentences),
                "layers": list(analyses),
                "sizes": [analysis.k for analysis in analyses.values()],
                "agreement": agreement,
            }
        )

    @router.get("/words")
    def suggest(prefix: Word) -> JSONResponse:
        return JSONResponse({"words": text.completions(prefix)[:_SUGGESTIONS]})

    @router.get("/layers/{layer}")
    def overview(layer: int) -> JSONResponse:
        find_layer(layer)
        return JSONResponse(overviews[layer])

    @router.get("/layers/{layer}/brushed")
    def brushed(
        analysis: AtLayer, members: Numbers = None, lengths: Numbers = None
    ) -> JSONResponse:
        return JSONResponse(analysis.brushed(_brushes(analysis, members, lengths)))

    @router.get("/layers/{layer}/sentences")
    def sentences(
        analysis: AtLayer,
        pair: Numbers = None,
        word: Word | None = None,
        cluster: int | None = None,
        members: Numbers = None,
        lengths: Numbers = None,
        offset: Annotated[int, Query(ge=0)] = 0,
    ) -> JSONResponse:
        brushes = _brushes(analysis, members, lengths)
        if cluster is not None:
            _check_cluster(analysis, cluster)
        summary: dict[str, object]
        if pair is not None:
            cell = _pair(analysis, pair)
            matches = sentences_of.pair_matches(analysis, cell, brushes)
            summary = {"lift": sentences_of.lifts(analysis.cooccurrence)[cell]}
        elif word is not None:
            found = text.find(word)
            matches = sentences_of.word_matches(analysis, found, cluster)
            summary = {"clusters": analysis.places(found.positions)}
            if (found.stops - found.starts > 1).any():
                summary["placed_by"] = text.forms[found.positions[0]]
        elif cluster is not None:
            matches = sentences_of.cluster_matches(analysis, cluster, brushes)
            summary = {"words": analysis.telling_words(cluster, brushes)}
        else:
            raise HTTPException(400, "Nothing is selected; give pair, word or cluster.")
        summary["phrases"] = sentences_of.common_phrases(text, matches)
        return JSONResponse(summary | sentences_of.sentence_page(analysis, matches, offset))

    @router.get("/layers/{layer}/flow")
    def follow(
        layer: int,
        word: Word | None = None,
        clusters: Numbers = None,
        members: Numbers = None,
        lengths: Numbers = None,
    ) -> JSONResponse:
        analysis = find_layer(layer)
        if word is not None:
            return JSONResponse(flow.trace(analyses, text.find(word).positions, whole=None))
        if clusters is None:
            raise HTTPException(400, "Nothing is selected; give word or clusters.")
        chosen = _numbers("clusters", clusters, [int] * (clusters.count(",") + 1), "0,1,2")
        for cluster in chosen:
            _check_cluster(analysis, cluster)
        positions = analysis.occurrences(chosen, _brushes(analysis, members, lengths))
        return JSONResponse(flow.trace(analyses, positions, layer))

    return local_app(_FILES / "index.html", {"explorer": _FILES}, router)


def _numbers(name: str, value: str, kinds: list[type], example: str) -> list:
    try:
        return [kind(part) for kind, part in zip(kinds, value.split(","), strict=True)]
    except ValueError:
        raise HTTPException(400, f"{name}={value} is not valid; write it like {example}.") from None


def _check_cluster(analysis: Analysis, cluster: int) -> None:
    if not 0 <= cluster < analysis.k:
        raise HTTPException(404, f"There is no cluster {cluster}; choose 0 to {analysis.k - 1}.")


def _pair(analysis: Analysis, value: str) -> sentences_of.GridCell:
    pair = sentences_of.GridCell(*_numbers("pair", value, [int] * 3, "left,right,spacing"))
    _check_cluster(analysis, pair.left)
    _check_cluster(analysis, pair.right)
    if not 0 <= pair.spacing < statistics.SPACINGS:
        raise HTTPException(400, f"The spacing must be 0 to {statistics.SPACINGS - 1}.")
    return pair


def _brushes(analysis: Analysis, members: str | None, lengths: str | None) -> Brushes:
    def read(name: str, value: str | None, kind: type, least: int, most: int) -> Range | None:
        if value is None:
            return None
        brush = Range(*_numbers(name, value, [int, kind, kind], "cluster,low,high"))
        _check_cluster(analysis, brush.cluster)
        if not least <= brush.low <= brush.high <= most:
            raise HTTPException(400, f"{name} needs {least} <= low <= high <= {most}.")
        return brush

    return Brushes(
        read("members", members, float, 0, 1), read("lengths", lengths, int, 1, statistics.LENGTHS)
    )

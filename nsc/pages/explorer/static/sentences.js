// The sentences behind the selection: each word over its cluster's glyph, with spans bracketed.

import { getSentences } from "./api.js";
import { selectWord, selectedClusters } from "./state.js";
import { count, named } from "./wording.js";

// Words kept on each side of a sentence's first match, until the user asks for the rest.
const REACH = 10;

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function spansOf(clusters) {
  const starts = d3.range(clusters.length).filter((position) => clusters[position] !== clusters[position - 1]);
  return d3.pairs([...starts, clusters.length]);
}

function fill(item, sentence, isMuted, reach) {
  const { words, spaces, clusters, matches } = sentence;
  const lit = new Set(matches.flat().flatMap(([start, stop]) => d3.range(start, stop)));
  const [from, to] = [matches[0][0][0] - reach, matches[0].at(-1)[1] + reach];
  const spans = spansOf(clusters).filter(([start, stop]) => stop > from && start < to);
  const gap = () => Object.assign(element("button", "gap", "…"), {
    ariaLabel: "Show the whole sentence",
    onclick: () => {
      fill(item, sentence, isMuted, Infinity);
      item.focus();
    },
  });

  item.replaceChildren(...(spans[0][0] > 0 ? [gap(), " "] : []));
  for (const [start, stop] of spans) {
    const span = element("span", "span");
    span.classList.toggle("long", stop - start > 1);
    span.classList.toggle("muted", isMuted(clusters[start]));
    span.dataset.cluster = clusters[start];
    for (let position = start; position < stop; position += 1) {
      span.append(element(lit.has(position) ? "mark" : "span", "word", words[position]));
      if (position < stop - 1 && spaces[position]) span.append(" ");
    }
    item.append(span, spaces[stop - 1] ? " " : "");
  }
  if (spans.at(-1)[1] < words.length) item.append(gap());
  return item;
}

let drawn = {};

export function drawSentences({ state, overview, evidence }, onError) {
  const [list, more] = [document.querySelector("#sentences"), document.querySelector("#more")];
  d3.select("#evidence").property("hidden", !evidence?.total);
  d3.select("#glyphs").property("checked", state.glyphs === "selected");
  if (evidence === drawn.evidence && state.glyphs === drawn.glyphs) return;
  if (evidence !== drawn.evidence) {
    document.querySelector("#panel").scrollTop = 0;
    drawn = { evidence, sentences: [...(evidence?.sentences ?? [])] };
  }
  drawn.glyphs = state.glyphs;
  list.replaceChildren();
  if (!evidence) return;

  const chosen = selectedClusters(state);
  const selected = chosen.length ? chosen : evidence.clusters.map((place) => place.cluster);
  const isMuted = (cluster) => state.glyphs === "selected" && !selected.includes(cluster);
  const add = (sentences) => {
    list.append(...sentences.map((sentence) => fill(Object.assign(element("li", ""), { tabIndex: -1 }), sentence, isMuted, REACH)));
    more.hidden = list.children.length >= evidence.total;
  };
  add(drawn.sentences);
  d3.select("#sentence-count").text(count(evidence.total, "sentence"));

  more.onclick = () => {
    const offset = drawn.sentences.length;
    getSentences(state, offset).then(({ sentences }) => {
      if (drawn.evidence !== evidence || drawn.sentences.length !== offset) return;
      drawn.sentences.push(...sentences);
      add(sentences);
      list.children[offset].focus({ preventScroll: true });
    }, onError);
  };
  const wordAt = (event) => event.target.closest(".word");
  d3.select(list)
    .call(NSC.tip, (_, event) => wordAt(event) && named(overview, Number(wordAt(event).parentNode.dataset.cluster)))
    .on("click", (event) => wordAt(event) && getSelection().isCollapsed && selectWord(wordAt(event).textContent));
}

// What is selected, in words: a pair, a word or a cluster, or else some places to start.

import { addGlyph } from "./glyphs.js";
import { tip } from "./keyboard.js";
import { lengthName } from "./spans.js";
import { selectCluster, selectPair, selectWord, setBrush } from "./state.js";
import { apart, count, fitting, named, number, percent, size, wordsOf } from "./wording.js";

const CHIPS = 14;
const PLACES = 8;
const CLEAR_BUTTON = 58;
const times = d3.format(".2~r");

const say = (panel, text) => panel.append("p").attr("class", "hint").text(text);

/** Fill each element with as many whole items as it has room for, once its row is complete. */
function fill(names, items, weight = 400) {
  const widths = names.nodes().map((name) => name.clientWidth - 1);
  names.text((datum, place) => fitting(items(datum), widths[place], 13, weight));
}

function addChips(panel, name, items, tag = "span") {
  if (!items.length) return d3.selectAll([]);
  const chips = panel.append("div").attr("class", `chips ${name}`).selectAll(tag).data(items.slice(0, CHIPS)).join(tag).text((item) => item.text);
  chips.filter((item) => item.count).append("small").text((item) => number(item.count));
  return chips;
}

function addChoices(panel, name, items, overview, clusterOf) {
  const choices = panel.append("div").attr("class", name).selectAll("button").data(items).join("button").attr("class", "choice");
  addGlyph(choices, clusterOf);
  choices.append("span").attr("class", "name");
  return choices.call(tip, (item) => named(overview, clusterOf(item)));
}

function addBrushes(panel, { state, overview, brushed }) {
  const { members, lengths } = state;
  const brushes = [
    members && {
      key: "members",
      text: `${count(brushed.overlay.words[members[0]], "word")} with ${percent(members[1])}–${percent(members[2])} in #${members[0]} ✕`,
    },
    lengths && {
      key: "lengths",
      text: `Length ${[...new Set(lengths.slice(1))].map((length) => lengthName(overview, length)).join("–")} in #${lengths[0]} ✕`,
    },
  ];
  addChips(panel, "brushes", brushes.filter(Boolean), "button").attr("title", "Remove this brush").on("click", (_, { key }) => setBrush(key, null));
}

function showPair(panel, scene) {
  const { state, overview, brushed, evidence } = scene;
  const [left, right, spacing] = state.pair;
  const sides = addChoices(panel, "sides", [left, right], overview, (cluster) => cluster).on("click", (_, cluster) => selectCluster(cluster));
  fill(sides.select(".name"), (cluster) => wordsOf(overview, cluster, 8));
  const counts = (brushed?.overlay ?? brushed ?? overview).cooccurrence[left][right];
  const bar = panel.append("div").attr("class", "toolbar");
  bar.append("span").attr("class", "hint").text("Spans between");
  bar.append("div").attr("class", "segments spacings").attr("role", "group").attr("aria-label", "Spans between")
    .selectAll("button").data(d3.range(counts.length)).join("button").text((between) => between)
    .attr("aria-pressed", (between) => between === spacing).call(tip, (between) => count(counts[between], "time"))
    .on("click", (_, between) => selectPair([left, right, between]));
  addBrushes(panel, scene);
  const chance = evidence.matches ? `, ${times(evidence.lift)} times what chance would give` : "";
  const unbrushed = `, of ${number(overview.cooccurrence[left][right][spacing])} without the brushes`;
  say(panel, `${count(evidence.matches, "match", "matches")} ${apart(spacing)}${brushed ? unbrushed : chance}.`);
  if (state.members && ![left, right].includes(state.members[0])) say(panel, "Their left span holds a selected word.");
  addChips(panel, "phrases", evidence.phrases.slice(0, 8));
  return `Cluster ${left}, then cluster ${right}`;
}

function showWord(panel, { state, overview, evidence }) {
  const places = evidence.clusters;
  if (!places.length) {
    say(panel, "The text does not hold this word or phrase. Case does not matter.");
    return `“${state.word}”`;
  }
  say(panel, `${count(d3.sum(places, (place) => place.count), "occurrence")} in ${count(places.length, "cluster")} at layer ${state.layer}. Choose one to narrow the sentences.`);
  if (evidence.placed_by) say(panel, `Each counts for the cluster of its rarest word, “${evidence.placed_by}”.`);
  const choices = addChoices(panel, "places", places, overview, (place) => place.cluster)
    .attr("aria-pressed", (place) => place.cluster === state.cluster)
    .on("click", (_, { cluster }) => selectWord(state.word, cluster === state.cluster ? null : cluster));
  choices.append("span").attr("class", "meter").style("--share", (place) => `${100 * place.membership}%`);
  choices.append("span").attr("class", "number").text((place) => number(place.count));
  panel.select(".places").classed("scroll", true).style("max-height", `${24 * (PLACES + 0.5)}px`);
  fill(choices.select(".name"), (place) => wordsOf(overview, place.cluster, 8), 600);
  return `“${state.word}”`;
}

function showCluster(panel, scene) {
  const { state, overview, evidence } = scene;
  const summary = say(panel, "");
  addGlyph(summary, state.cluster);
  summary.append("span").text(` ${size(overview, state.cluster)}`);
  addBrushes(panel, scene);
  const others = [state.members, state.lengths].filter((brush) => brush && brush[0] !== state.cluster);
  if (others.length) say(panel, "A brush in another cluster does not narrow this one.");
  if (!evidence.matches) say(panel, "None of its spans passes the brushes.");
  addChips(panel, "words", evidence.words, "button").on("click", (_, word) => selectWord(word.text))
    .call(tip, (word) => `${percent(word.membership)} of “${word.text}” is in this cluster`);
  const repeated = evidence.phrases.filter((phrase) => phrase.count > 1 || state.lengths?.[0] === state.cluster);
  if (repeated.length) say(panel, "Its commonest spans of several words:");
  addChips(panel, "phrases", repeated.slice(0, 6));
  const title = `Cluster ${state.cluster}: `;
  const room = panel.node().clientWidth - CLEAR_BUTTON - NSC.textWidth(title, 15, 600);
  return title + fitting(wordsOf(overview, state.cluster, 4), room, 15, 600);
}

function showStart(panel, scene) {
  const { state, overview } = scene;
  addBrushes(panel, scene);
  panel.append("p").text(
    `Every word of the text is in one of ${count(overview.clusters.length, "cluster")}, by its state at layer ${state.layer}. ` +
      "Click a cluster or a cell, or find a word, to read the sentences behind it.",
  );
  if (overview.pairings.length) {
    panel.append("h3").text("Strong pairings");
    say(panel, "Clusters that follow each other more often than by chance, with their commonest phrases.");
    const choices = panel.append("div").attr("class", "pairings").selectAll("button").data(overview.pairings).join("button")
      .attr("class", "choice").on("click", (_, { pair }) => selectPair(pair))
      .call(tip, ({ pair, count: matches, lift }) =>
        `${named(overview, pair[0])}\n→ ${named(overview, pair[1])}\n${count(matches, "match", "matches")}, ${times(lift)} times chance`);
    addGlyph(choices, ({ pair }) => pair[0]);
    addGlyph(choices, ({ pair }) => pair[1]);
    choices.append("span").attr("class", "name");
    choices.append("span").attr("class", "hint number").text(({ lift }) => `×${times(lift)}`);
    fill(choices.select(".name"), ({ examples }) => examples);
  }
  return "Where to start";
}

export function drawSelection(scene) {
  const { state } = scene;
  const panel = d3.select("#selection");
  const buttons = () => panel.selectAll("button").nodes();
  const focused = buttons().indexOf(document.activeElement);
  const show = (state.pair && showPair) || (state.word && showWord) || (state.cluster != null && showCluster) || showStart;
  panel.selectChildren().remove();
  d3.select("#selection-title").text(show(panel, scene));
  d3.select("#clear").property("hidden", show === showStart && !state.also && !scene.brushed);
  // The redraw must not throw a keyboard user back to the top of the page.
  if (focused >= 0) (buttons()[focused] ?? buttons()[0] ?? document.querySelector("#selection-title")).focus({ preventScroll: true });
}

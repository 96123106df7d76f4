// The masthead, the toolbar and the keys that work anywhere.

import { get } from "./api.js";
import { isShortcut } from "./keyboard.js";
import { NO_CLUSTERS, NO_SELECTION, current, selectWord, update } from "./state.js";
import { count, join } from "./wording.js";

const SHOW_CHOICES = [6, 12, 18, 25, 35, 50, 75];
const searchBox = document.querySelector("#search input");

async function suggest() {
  const prefix = searchBox.value.trimStart();
  const { words } = prefix ? await get("words", { prefix }) : { words: [] };
  if (prefix === searchBox.value.trimStart()) d3.select("#suggestions").selectAll("option").data(words).join("option").attr("value", (word) => word);
}

export function wireControls(index, onError) {
  document.title = `${index.title} · NSC explorer`;
  d3.select("#title").text(index.title);
  d3.select("#about").text(join([index.model, `${count(index.words, "word")} and marks`, count(index.sentences, "sentence")]));
  d3.selectAll("#views button").on("click", ({ target }) => update({ view: target.value }));
  d3.select("#layers").selectAll("button").data(index.layers).join("button").text((layer) => layer)
    .on("click", (_, layer) => layer !== current().layer && update({ ...NO_CLUSTERS, layer }));
  d3.select("#show").on("change", ({ target }) => update({ show: Number(target.value), also: null }));
  d3.select("#glyphs").on("change", ({ target }) => update({ glyphs: target.checked ? "selected" : null }));
  d3.select("#clear").on("click", () => {
    // The button is about to go, and would take the focus with it.
    document.querySelector("#selection-title").focus();
    update(NO_SELECTION);
  });
  NSC.exportButtons(document.querySelector("#flow-export"), () => document.querySelector("#flow"), "layers");

  // A cluster that was chosen among the word's goes with the word.
  const search = (word = searchBox.value.trim()) => (word || current().word) && selectWord(word || null);
  d3.select("#search").on("submit", (event) => {
    event.preventDefault();
    search();
  });
  // Picking a suggestion, or the box's own clear button, is an input with no typing.
  d3.select(searchBox).on("input", ({ inputType }) =>
    (!inputType || inputType === "insertReplacementText" ? search() : suggest().catch(onError)));
  addEventListener("keydown", (event) => {
    // In a search box, Escape empties the box and "/" is a letter.
    if (event.target.matches("input[type=search], dialog *")) return;
    if (event.key === "Escape") update(NO_SELECTION);
    // Some layouts type "/" with AltGr, which Windows reports as Ctrl and Alt.
    if (event.key === "/" && (!isShortcut(event) || event.getModifierState("AltGraph"))) {
      event.preventDefault();
      searchBox.select();
      searchBox.focus();
    }
  });
  // The first click of two changes what is under the pointer, so the second would undo or replace it.
  addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.closest("#table, #flow, #selection, #sentences")) event.stopPropagation();
  }, true);
}

let lastWord;

export function drawControls({ state, overview, show, view }) {
  const total = overview.clusters.length;
  const choices = d3.sort(new Set([...SHOW_CHOICES.filter((choice) => choice < total), show, total]));
  d3.selectAll("#views button").attr("aria-pressed", (_, place, buttons) => buttons[place].value === view);
  d3.selectAll(".view").property("hidden", (_, place, views) => views[place].id !== `view-${view}`);
  d3.selectAll("#layers button").attr("aria-pressed", (layer) => layer === state.layer);
  const select = d3.select("#show").property("disabled", view === "hierarchy");
  select.selectAll("option").data(choices).join("option").attr("value", (choice) => choice)
    .text((choice) => (choice === total ? `all ${total} clusters` : `${choice} of ${total} clusters`));
  select.property("value", view === "hierarchy" ? total : show);
  if (state.word !== lastWord) searchBox.value = (lastWord = state.word) ?? "";
}

// The review: joins the lists, the graph and the panel to the server.

import { askFile, askName, askThreshold } from "./dialogs.js";
import { drawLists } from "./lists.js";
import { drawPanel } from "./panel.js";
import { download, get, post } from "./server.js";

const KINDS = {
  plain: { label: "undecided", colour: "ink-soft" },
  settled: { label: "decided", colour: "good", mark: "tick" },
  fixed: { label: "given", colour: "line-strong", dash: "2 3" },
};
const ADVANCING = ["accept", "move", "top", "accept_above", "dissolve", "omit"];
const REPEATABLE = ["undo", "redo"];
const MOVES_NAMED = 30;

const view = { state: null, chosen: null, shownParent: null, details: null, tab: "Queue", changes: null };
const actions = { act: actOnce, choose: (...target) => inTurn(() => choose(...target)), openTab };
let [graph, shown, links, panelKeys, turn, waiting, isActing] = [null, [], [], {}, Promise.resolve(), 0, false];

/** One thing at a time, so that a page never asks on the strength of a state that it has left. */
function inTurn(work) {
  document.body.setAttribute("aria-busy", ++waiting > 0);
  turn = turn.then(work).catch(refused).catch(refused).finally(() => document.body.setAttribute("aria-busy", --waiting > 0));
}

/** A decision that comes while another is under way would apply to a graph that nobody has seen. */
function actOnce(asked) {
  if (isActing && !REPEATABLE.includes(asked.action)) return;
  isActing = true;
  inTurn(() => act(asked).finally(() => (isActing = false)));
}

function say(text, isRefusal = false) {
  const message = d3.select("#message").classed("refused", isRefusal).text("").property("scrollTop", 0);
  message.append("span").text(text);
  return message;
}

async function refused(error) {
  if (error.status !== 409) return say(error.message, true);
  await show(await get("state"), view.chosen);
  return say(`${error.message} Nothing was overwritten, and this page is now up to date; look, and try again.`, true);
}

function drawGraph({ labels, parents, sure, gone, invented, fixed, moved, calibrated, ...state }) {
  const [settled, shifted] = [new Set(state.settled), new Set(moved.map(([node]) => node))];
  shown = d3.range(labels.length).filter((node) => !gone.has(node));
  const places = new Map(shown.map((node, place) => [node, place]));
  links = shown.flatMap((child) => parents[child].map((parent, i) => ({ parent, child, sure: sure[child][i] })));
  const drawing = {
    nodes: shown.map((node) => ({
      key: node,
      label: labels[node],
      synonyms: state.other_names[node],
      title: invented.has(node) ? `${labels[node]}\ninvented by NSC` : null,
      classes: [invented.has(node) && "proposed", settled.has(node) ? "settled" : shifted.has(node) && "moved"].filter(Boolean).join(" "),
    })),
    arcs: links.map(({ parent, child, sure: probability }) => ({
      parent: places.get(parent),
      child: places.get(child),
      kind: fixed.has(child) ? "fixed" : settled.has(child) ? "settled" : "plain",
      confidence: calibrated ? probability : null,
    })),
  };
  if (graph) return graph.update(drawing);
  graph = NSC.graph(document.getElementById("graph"), {
    ...drawing,
    name: "reviewed",
    kinds: KINDS,
    thickness: "more probable",
    searchYields: true,
    onNode: (place) => actions.choose(shown[place]),
    onArc: (place) => actions.choose(links[place].child, links[place].parent),
    onClear: () => actions.choose(null),
    onDrop: (place, target) => actions.act({ action: "move", term: shown[place], other: shown[target], stay: true }),
  });
  return graph;
}

async function choose(term, shownParent = null) {
  const { labels, gone, revision, parents } = view.state;
  const chosen = term != null && term < labels.length && !gone.has(term) ? term : null;
  Object.assign(view, { details: chosen == null ? null : await get(`terms/${chosen}?revision=${revision}`), chosen, shownParent });
  if (chosen != null) for (const node of [...parents[chosen].slice(0, 1), chosen]) graph.reveal(shown.indexOf(node));
  graph.select(chosen == null ? null : { node: shown.indexOf(chosen) });
  panelKeys = drawPanel(view, actions);
  drawLists(view, actions);
}

function openTab(tab) {
  inTurn(async () => {
    Object.assign(view, { tab, changes: tab === "Changes" ? await get("changes") : null });
    drawLists(view, actions);
  });
}

async function show(state, term) {
  for (const name of ["gone", "invented", "fixed", "unplaced"]) state[name] = new Set(state[name]);
  Object.assign(view, { state, changes: view.tab === "Changes" ? await get("changes") : null });
  d3.select("#subtitle").text(state.subtitle);
  for (const [name, key] of [["undo", "Z"], ["redo", "Y"]]) d3.select(`#${name}`).property("disabled", !state[name]).attr("title", state[name] && `${state[name]} (${key})`);
  d3.select("#accept-all").property("disabled", !state.calibrated).attr("title", state.calibrated ? null : "This heuristic gives no probabilities.");
  drawGraph(state);
  await choose(term);
}

/** Name what the last step moved, besides the term that it was about. */
function tellMoves(message, term) {
  const { moved, labels, parents } = view.state;
  const names = (nodes) => nodes.map((node) => labels[node] ?? "an added concept").join(" and ") || "no parent";
  const others = moved.filter(([node]) => node !== term);
  const own = moved.length > others.length && (parents[term].length ? `It is now under ${names(parents[term])}. ` : "It now has no parent. ");
  message.append("span").text(`${own || ""}${others.length ? `${others.length.toLocaleString("en")} more moved:` : "Nothing else moved."}`);
  message.selectAll("button").data(others.slice(0, MOVES_NAMED)).join("button").attr("class", "link")
    .text(([node, old]) => `${labels[node]} (${names(old)} → ${names(parents[node])})`).on("click", (_, [node]) => actions.choose(node));
  if (others.length > MOVES_NAMED) message.append("span").text("The rest are under Changes.");
}

async function act({ stay, ...asked }) {
  const before = view.state;
  let state;
  try {
    state = await post({ ...asked, revision: before.revision });
  } catch (error) {
    if (!error.yields) throw error;
    const force = () => actions.act({ ...asked, stay, force: true });
    say(error.message, true).append("button").attr("class", "link").text("Do it anyway, and let an undecided arc give way (F)").on("click", force);
    panelKeys.f = force;
    return;
  }
  const { action, term, other } = asked;
  const next = { add: state.labels.length - 1, merge: other, undo: state.moved[0]?.[0], redo: state.moved[0]?.[0] }[action] ?? term ?? view.chosen;
  await show(state, ADVANCING.includes(action) && !stay ? state.queue[0] : next);
  if (state.message) say(state.message);
  else tellMoves(say({ undo: `Undone: ${before.undo}.`, redo: `Redone: ${before.redo}.` }[action] ?? `Saved: ${state.undo}.`), term);
}

/** Where a file cannot take the changes without loss, they come as a table, with the reason. */
async function save(name) {
  try {
    await download(name, view.state.revision);
  } catch (error) {
    if (!error.instead) throw error;
    await download(error.instead, view.state.revision);
    say(`${error.message} The changes were saved as ${error.instead} instead; the other formats hold the whole taxonomy.`, true);
  }
}

function step(by) {
  const { queue } = view.state;
  const place = queue.indexOf(view.chosen);
  return choose(queue[place < 0 ? 0 : (place + by + queue.length) % queue.length]);
}

const commands = {
  undo: () => actions.act({ action: "undo" }),
  redo: () => actions.act({ action: "redo" }),
  finish: () => {
    say("Recording the review…");
    actions.act({ action: "finish" });
  },
  add: () => askName("Add a concept", { under: view.state.labels[view.chosen] },
    (name, under) => actions.act({ action: "add", name, other: under ? view.chosen : null })),
  "accept-all": () => askThreshold(view.state.queue.map((node) => view.state.sure[node]), (probability) => actions.act({ action: "accept_above", probability })),
  download: () => inTurn(async () => {
    const unplaced = Array.from(view.state.unplaced, (node) => view.state.labels[node]);
    askFile(await get("formats"), unplaced, (name) => inTurn(() => save(name)));
  }),
};
for (const [name, command] of Object.entries(commands)) d3.select(`#${name}`).on("click", command);

// The second click of a double click lands on whatever the first one put there, such as the next term.
addEventListener("click", (event) => {
  if (event.detail < 2 || event.target.closest("#undo, #redo, #graph .toolbar, .fold, label")) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });

d3.select(window).on("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.target.matches("input:not([type=checkbox]), select") || document.querySelector("dialog") || event.altKey) return;
  const history = { z: event.shiftKey ? commands.redo : commands.undo, y: commands.redo }[key];
  const own = { ...panelKeys, "/": () => graph.focusSearch(), j: () => inTurn(() => step(1)), k: () => inTurn(() => step(-1)), n: commands.add }[key];
  const action = event.ctrlKey || event.metaKey ? history : history ?? own;
  if (!action) return;
  event.preventDefault();
  // A key pressed before the next term shows, or held down, would decide on something unseen.
  if (!waiting && !(event.repeat && key in panelKeys)) action();
});

inTurn(async () => {
  const state = await get("state");
  await show(state, state.queue[0]);
  if (state.misfits.length) say(`${state.misfits.length} of the saved decisions do not fit this run; see Unfit, at the left.`, true);
});

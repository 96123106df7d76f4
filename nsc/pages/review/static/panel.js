// The right column: why the chosen term stands where it does, and what can be done about it.

import { askName, askTerm } from "./dialogs.js";

/** Draw the panel, and give the action of each key that it offers. */
export function drawPanel({ state, chosen: term, shownParent, details }, { act, choose }) {
  const panel = d3.select("#evidence");
  panel.selectChildren().remove();
  panel.property("scrollTop", 0).attr("data-term", term);
  if (term == null) {
    panel.append("h2").text(state.queue.length ? "Choose a term" : "Every term is decided");
    NSC.hint(panel, state.queue.length ? "Click one, or press J for the head of the queue." : "Download the taxonomy, and press Finish to record the review in MLflow.");
    return {};
  }
  const { labels } = state;
  const terms = labels.map((label, node) => details.facts[node] ?? { label });
  const pairs = NSC.pairRows(details.pairs);
  const why = NSC.why({ terms, by: state.by, candidates: () => pairs, parentsOf: (node) => state.parents[node] });
  const drawn = state.parents[term];
  const parent = drawn.includes(shownParent) ? shownParent : drawn[d3.minIndex(state.sure[term])];
  const [isFixed, isSettled, isKept] = [state.fixed.has(term), state.settled.includes(term), state.kept.includes(term)];
  const quoted = (nodes) => nodes.map((node) => `“${labels[node]}”`).join(" and ");

  panel.append("h2").text(parent == null ? labels[term] : `${labels[parent]} > ${labels[term]}`);
  const best = pairs.find((pair) => pair.open);
  const where = drawn.length ? `under ${quoted(drawn)}` : "at the top";
  panel.append("p").attr("class", "verdict").text(
    isFixed ? `${quoted([term])} stands ${where}, as the run's taxonomy or root fixes it.`
      : isSettled ? `${quoted([term])} was decided to stand ${where}.`
        : isKept ? `${quoted([term])} stands ${where} since a change to its parent, and is still undecided.`
          : parent != null ? why.sentence(parent, term, "the pair was not scored")
            : best ? why.sentence(best.parent, term) : `${quoted([term])} has no parent, and no candidate.`);
  if (state.unplaced.has(term)) NSC.hint(panel, "Downloads leave it out until you place it.");
  if (drawn.length > 1) {
    const others = panel.append("p").attr("class", "hint").text("Also under: ");
    others.selectAll("button").data(drawn.filter((other) => other !== parent)).join("button").attr("class", "link chip")
      .text((other) => labels[other]).on("click", (_, other) => choose(term, other));
  }

  const keys = {};
  const choices = labels.map((label, node) => ({ label, node, synonyms: state.other_names[node] })).filter(({ node }) => node !== term && !state.gone.has(node));
  const withTerm = (action, title, help) => () => askTerm(title, help, choices, (other) => act({ action, term, other }));
  const offered = isFixed ? [] : [
    ["a", drawn.length > 1 ? "Accept all its parents" : drawn.length ? "Accept" : "Accept as a top", () => act({ action: "accept", term })],
    parent != null && ["x", "Reject", () => act({ action: "reject", term, other: parent })],
    ["p", "Other parent…", withTerm("move", `The parent of “${labels[term]}”`, "It replaces those that are drawn.")],
    drawn.length && ["b", "Further parent…", withTerm("also", `A further parent of “${labels[term]}”`, "Those that are drawn are accepted with it.")],
    drawn.length && ["t", "No parent", () => act({ action: "top", term })],
    ["m", "Merge…", withTerm("merge", `Merge “${labels[term]}” into`, "That concept gains this one's names and children.")],
    ["r", "Rename…", () => askName(`Rename “${labels[term]}”`, { value: labels[term] }, (name) => act({ action: "rename", term, name }))],
    state.dissolvable.includes(term) ? ["d", "Dissolve", () => act({ action: "dissolve", term })] : ["l", "Leave out", () => act({ action: "omit", term })],
  ].filter(Boolean);
  const actions = panel.append("div").attr("class", "toolbar actions");
  for (const [key, text, action] of offered) {
    keys[key] = action;
    const button = actions.append("button").attr("aria-keyshortcuts", key).attr("aria-label", text).on("click", action);
    button.append("kbd").text(key.toUpperCase());
    button.append("span").text(text);
  }

  if (!isFixed) {
    const move = (pair) => () => act({ action: "move", term, other: pair.parent });
    const listed = why.rivals(panel, term, parent, (pair) => ({ link: labels[pair.parent], action: move(pair) }));
    listed.forEach((pair, place) => (keys[place + 1] = move(pair)));
    const part = panel.select('[data-part="candidates"]');
    part.select("h3").text(isSettled || isKept ? "Its candidates" : "Pick a parent");
    part.selectAll("tbody td:first-child").insert("kbd", "button").text((_, place) => place + 1);
  }
  for (const [a, b, reason] of state.synonyms.filter(([first, second]) => first === term || second === term)) {
    const other = a === term ? b : a;
    const part = NSC.section(panel, "synonym", `A synonym of ${labels[other]}?`, `Suggested because ${reason}.`).append("div").attr("class", "toolbar");
    for (const [from, into] of [[term, other], [other, term]].filter(([node]) => !state.fixed.has(node))) {
      part.append("button").attr("class", "link").text(`Merge, and keep “${labels[into]}”`).on("click", () => act({ action: "merge", term: from, other: into }));
    }
  }
  why.quotes(panel, parent, term);
  if (!isSettled && !isKept && !isFixed) why.parts(panel, parent ?? best?.parent, term);
  why.words(panel, [[term, "up", parent], [parent, "down", term]]);
  why.facts(panel, term);
  return keys;
}

// Why an arc was or was not drawn, as the report and the review both say it. It needs charts.js.
"use strict";

(() => {
  // Each part of the log-odds: what a sentence calls it, and what it measures.
  const PARTS = {
    prior: ["the starting odds", "the same for every pair"],
    containment: ["containment", "the parent is among what the model calls the child a kind of"],
    closeness: ["closeness", "the parent is the next level up, and no distant ancestor"],
    relatedness: ["relatedness", "the two terms belong to one field"],
    list: ["the rest of the list", "how the arc fits with the other likely arcs"],
    crowding: ["crowding", "a price on parents with very many children"],
    flat: ["the flatness of the list", "the list as a whole looks like leaves with no parents"],
    known: ["the known arcs", "what the arcs that were given or decided say of this one"],
    votes: ["the chat model's votes", "how often it named this parent"],
    model: ["the model's readings", "what the model makes of sentences such as “X is a kind of …”"],
    corpus: ["the corpus", "what the model reads in the sentences of your documents"],
    statements: ["statements", "sentences or definitions that state the relation"],
    frames: ["frames", "what the model makes of sentences such as “X is a kind of …”"],
    topic: ["topic", "what the model makes of sentences such as “X is used in …”"],
    spelling: ["spelling", "words and endings that the two labels share"],
    embedding: ["likeness of meaning", "how near the two lie for a sentence encoder"],
    definition: ["definitions", "what the two definitions say of each other"],
    likeness: ["likeness", "how near the term lies to the parent itself"],
    children: ["the parent's children", "how near the term lies to the children that the parent has"],
    branch: ["the branch", "how near the term lies to the parent's other relatives"],
    analogy: ["analogy", "where the taxonomy puts terms like this one"],
    wording: ["wording", "words and endings that the labels share"],
    shape: ["the taxonomy's shape", "the parent's depth and its number of children"],
    fit: ["the fit", "how well the term belongs among these candidates at all"],
    network: ["the learned weights", "all readings of the pair, weighed together"],
    pair: ["the pair's own odds", "as the heuristic gave them"],
  };
  const RIVALS = 6;
  const LEAST_RELATEDNESS = 0.35;
  const MATCHES = 8;
  const signed = d3.format("+.2f");
  const partName = (name) => PARTS[name]?.[0] ?? name.replaceAll("_", " ");
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

  NSC.hint = (parent, text) => parent.append("p").attr("class", "hint").text(text);

  NSC.section = (parent, name, title, help) => {
    const part = parent.append("section").attr("data-part", name);
    part.append("div").attr("class", "card-head").append("h3").text(title);
    if (help) NSC.hint(part, help);
    return part;
  };

  /** One object for each row of `describe_pairs`, in its order. */
  NSC.pairRows = ({ columns, parts }) => columns.parent.map((_, row) => {
    const pair = Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, values[row]]));
    pair.parts = Object.fromEntries(Object.entries(parts).map(([name, values]) => [name, values[row] / 100]));
    if (Object.keys(parts).length) pair.odds = d3.sum(Object.values(parts), (values) => values[row]) / 100;
    return pair;
  });

  /** A box that finds one of `choices`, which are {label, synonyms?}, by typing, arrows and Enter. */
  NSC.picker = (parent, label, choices, onPick) => {
    const root = parent.append("div").attr("class", "picker");
    const box = root.append("input").attr("type", "search").attr("placeholder", label).attr("aria-label", label).attr("role", "combobox");
    const list = root.append("ul").attr("role", "listbox");
    let [found, cursor] = [[], 0];
    const draw = () => {
      box.attr("aria-expanded", found.length > 0);
      list.selectChildren().data(found).join("li").attr("role", "option").attr("aria-selected", (_, i) => i === cursor)
        .text((choice) => choice.label).on("click", (_, choice) => onPick(choice));
    };
    box.on("input", () => {
      const wanted = plain(box.property("value").trim());
      const fitting = wanted ? choices.filter((choice) => [choice.label, ...(choice.synonyms ?? [])].some((name) => plain(name).includes(wanted))) : [];
      [found, cursor] = [d3.sort(fitting, (choice) => !plain(choice.label).startsWith(wanted), (choice) => choice.label.length).slice(0, MATCHES), 0];
      draw();
      if (wanted && !found.length) list.append("li").attr("class", "hint").text("No term has that name.");
      list.node().scrollIntoView({ block: "nearest" });
    }).on("keydown", (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
      if (step == null || !found.length) return;
      event.preventDefault();
      cursor = (cursor + step + found.length) % found.length;
      if (step) draw();
      else onPick(found[cursor]);
    });
    return box;
  };

  /**
   * `by` names what decided. `candidates(child)` gives its pairs in the deciding order, and
   * `parentsOf(child)` its drawn parents.
   */
  NSC.why = ({ terms, by, candidates, parentsOf }) => {
    const name = (node) => `“${terms[node].label}”`;
    const find = (parent, child) => candidates(child).find((pair) => pair.parent === parent);
    const figure = (pair) => (pair.probability != null && by !== "score" ? NSC.probability(pair.probability)
      : by === "odds" ? `log-odds ${signed(pair.odds)}` : `${by} ${NSC.number(pair[by])}`);
    const named = (pair) => `${name(pair.parent)} (${figure(pair)})`;

    function isAbove(upper, lower) {
      const reached = new Set(parentsOf(lower));
      for (const node of reached) for (const parent of parentsOf(node)) reached.add(parent);
      return reached.has(upper);
    }

    /** The pair that this one is measured against: its best loser, or else the winner. */
    function opponent({ parent, child }) {
      const drawn = parentsOf(child);
      return candidates(child).find((pair) => (drawn.includes(parent) ? pair.open && !drawn.includes(pair.parent) : drawn.includes(pair.parent)));
    }

    function grounds(winner, loser) {
      if (by === "gain") {
        const leads = [["the heuristic's value", "order"], ["relatedness", "relatedness"]].filter(([, key]) => winner[key] > loser[key]);
        return leads.length ? `, on ${leads.map(([title]) => title).join(" and ")}` : "";
      }
      const leads = Object.keys(winner.parts).map((part) => [part, winner.parts[part] - loser.parts[part]]);
      const [first, second] = d3.sort(leads.filter(([, lead]) => lead > 0), ([, lead]) => -lead);
      if (!first) return "";
      if (winner.odds < loser.odds) return ", as it is the surer arc when each is taken alone";
      return `, chiefly on ${partName(first[0])}${second?.[1] > first[1] / 2 ? ` and ${partName(second[0])}` : ""}`;
    }

    /** Why a pair that ranks higher was passed over. */
    function obstacle({ parent, child }) {
      if (by === "score") return "was passed over by the search, whose objective also counts each term's arcs";
      if (isAbove(child, parent)) return `would close a cycle, as it stands below ${name(child)}`;
      return isAbove(parent, child) ? "is an ancestor already" : "fits the shape of the whole graph less well";
    }

    /** Why an arc that has no drawn rival is not worth drawing. */
    function weakness(pair) {
      const isUnrelated = pair.relatedness != null && pair.relatedness < LEAST_RELATEDNESS;
      if (by !== "odds") return isUnrelated ? "joins terms that seem unrelated" : "is too weak to draw";
      if (!pair.held_back) return "does not beat having no parent";
      return isUnrelated ? "joins terms that seem unrelated, which takes a surer arc" : `is not sure enough to place the children of ${name(pair.child)} too`;
    }

    function sentence(parent, child, absent) {
      const [pair, drawn] = [find(parent, child), parentsOf(child)];
      const isDrawn = drawn.includes(parent);
      const opening = `${name(parent)} is ${isDrawn ? "" : "not "}drawn as ${isDrawn && drawn.length > 1 ? "a" : "the"} parent of ${name(child)}`;
      if (!pair) return `${opening}: ${absent}.`;
      if (pair.given) return `${opening}, because that was given.`;
      if (pair.score == null) return `${opening}: the pair was not scored.`;
      const rival = opponent(pair);
      if (!isDrawn && rival?.given) return `${opening}: ${name(rival.parent)} was given as its parent.`;
      if (!pair.open && !isDrawn) return `${opening}: the pair is ruled out, or was not a candidate.`;
      const start = `${opening} (${pair.probability != null && by !== "score" ? "probability " : ""}${figure(pair)})`;
      const ahead = rival && candidates(child).indexOf(pair) < candidates(child).indexOf(rival);
      if (isDrawn) {
        if (!rival) return `${start}: it had no rival.`;
        return ahead ? `${start}: it beat ${named(rival)}${grounds(pair, rival)}.` : `${start}: ${named(rival)} ranks higher, but ${obstacle(rival)}.`;
      }
      if (by !== "score" && parentsOf(parent).includes(child)) return `${start}: the reverse arc is drawn instead.`;
      if (by === "gain" && pair.gain < 0 && pair.reverse >= pair.score) return `${start}: it scores no higher than its reverse.`;
      if (!rival) return `${start}: it ${(pair.gain ?? pair.score) > 0 ? obstacle(pair) : weakness(pair)}.`;
      return ahead ? `${start}: it ranks above ${named(rival)}, but ${obstacle(pair)}.` : `${start}: it lost to ${named(rival)}${grounds(rival, pair)}.`;
    }

    function parts(panel, parent, child) {
      const pair = find(parent, child);
      if (pair?.score == null || pair.given || by === "score") return;
      const shown = [pair, opponent(pair)].filter((one) => one && one.score != null);
      const titles = ["", ...shown.map((one) => NSC.shorten(terms[one.parent].label, 24))];
      const row = (title, value) => [title, ...shown.map((one) => ({ number: value(one) }))];
      if (by === "gain") {
        const rows = [["Heuristic's value", "order"], ["Relatedness", "relatedness"], ["Score", "score"], ["Score of the reverse arc", "reverse"], ["Gain", "gain"]]
          .filter(([, key]) => pair[key] != null).map(([title, key]) => Object.assign(row(title, (one) => (one[key] == null ? "–" : NSC.number(one[key]))), { current: key === "gain" }));
        NSC.table(NSC.section(panel, "parts", "The evidence", "The score is the value times the relatedness, and must lead its reverse. The gain grows a little with that lead, and mostly with relatedness."), titles, rows);
        return;
      }
      const rows = Object.keys(pair.parts).filter((part) => shown.some((one) => one.parts[part])).map((part) =>
        row({ text: partName(part).replace(/^(the|its) /, ""), hint: PARTS[part]?.[1] }, (one) => signed(one.parts[part])));
      const sum = row("log-odds, their sum", (one) => signed(one.odds));
      const isCalibrated = pair.probability != null;
      rows.push(Object.assign(isCalibrated ? row("probability", (one) => NSC.probability(one.probability)) : sum, { current: true }));
      // The ranker reads one more group of inputs at each row.
      const adds = "embedding" in pair.parts ? "adds to those above it; the first includes the starting odds" : "adds";
      const section = NSC.section(panel, "parts", "The evidence", `What each kind of evidence ${adds}. Above 0 speaks for a parent, and below 0 against it.`);
      NSC.table(section, titles, rows);
      const details = section.append("details");
      details.append("summary").text("From evidence to a graph");
      NSC.hint(details, "The parts add up to log-odds. A softmax over the term's candidates turns those into gains, which the solver adds up.");
      NSC.table(details, titles, [...(isCalibrated ? [sum] : []), row("gain", (one) => (one.open ? signed(one.gain) : "–"))]);
    }

    /** The best candidates, with the drawn ones and `current` wherever they rank. `cell` names each. */
    function rivals(panel, child, current, cell) {
      const [all, drawn] = [candidates(child), parentsOf(child)];
      const listed = all.filter((pair, rank) => (rank < RIVALS && pair.open) || pair.parent === current || drawn.includes(pair.parent));
      if (!listed.length) return listed;
      const main = by === "score" ? "score" : ["probability", "odds", "gain"].find((key) => listed[0][key] != null);
      const columns = [["Probability", "probability", NSC.probability], ["Votes", "votes", NSC.percent], ["Log-odds", "odds", signed], ["Gain", "gain", NSC.number], ["Score", "score", NSC.number]]
        .filter(([, key]) => key === main || (key === "votes" && listed.some((pair) => pair.votes)));
      const rows = listed.map((pair, place) => Object.assign([
        cell(pair, place, drawn.includes(pair.parent)),
        ...columns.map(([, key, format]) => ({ number: pair.score == null || (key === "gain" && (pair.given || !pair.open)) ? "–" : format(pair[key]) })),
      ], { current: pair.parent === current }));
      const help = { probability: "In the order that decided.", score: "This objective adds up scores.", gain: "The solver adds up gains: above 0, an arc is worth drawing." }[main];
      NSC.table(NSC.section(panel, "candidates", `Candidate parents of ${terms[child].label}`, help), ["Parent", ...columns.map(([title]) => title)], rows);
      return listed;
    }

    /** `slots` are [term, slot, the term to mark among its words]. */
    function words(panel, slots) {
      const filled = slots.filter(([node, slot]) => terms[node]?.slots?.[slot]);
      if (!filled.length) return;
      const part = NSC.section(panel, "words", "The model's own words");
      for (const [node, slot, other] of filled) {
        NSC.hint(part, slot === "up" ? `${terms[node].label} is a kind of …` : `Kinds of ${terms[node].label} are …`);
        const wanted = plain(terms[other]?.label ?? "").split(/\s+/).map((word) => word.replace(/s$/, ""));
        part.append("p").selectAll("span").data(terms[node].slots[slot]).join("span").attr("class", "chip")
          .classed("named", ([word]) => wanted.includes(plain(word).replace(/s$/, ""))).text(([word, share]) => `${word} ${NSC.probability(share)}`);
      }
    }

    function quotes(panel, parent, child) {
      const lines = (terms[child].quotes?.[parent] ?? []).map((text) => ["In the corpus", text]);
      for (const node of [child, parent]) if (terms[node]?.definition) lines.push([terms[node].label, terms[node].definition]);
      if (!lines.length) return;
      const items = NSC.section(panel, "quotes", "In your own texts").append("ul").attr("class", "contexts").selectAll("li").data(lines).join("li").attr("dir", "auto");
      items.append("span").attr("class", "hint").text(([source]) => `${source}: `);
      items.append("q").text(([, text]) => text);
    }

    /** What is known of a concept besides its definition. */
    function facts(panel, node) {
      const { id, synonyms, proposed, other_names: others } = terms[node];
      if (proposed) panel.append("p").attr("class", "notice").text(`NSC invented ${name(node)}.${others ? ` Other names for it: ${others.join(", ")}.` : ""}`);
      const known = [id && `Id: ${id}`, synonyms && `Also: ${synonyms.join(", ")}`].filter(Boolean);
      if (known.length) NSC.hint(panel, known.join(" · "));
    }

    return { find, figure, sentence, parts, rivals, words, quotes, facts };
  };
})();

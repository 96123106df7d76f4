// The questions that a decision needs answered first.

/** `fill(form, close)` adds the fields. Enter, or the button named `submit`, calls what it returns. */
function ask(title, submit, fill) {
  const dialog = d3.select("body").append("dialog").attr("class", "card ask").attr("aria-label", title).on("close", () => dialog.remove());
  const close = () => dialog.remove().node().close();
  const form = dialog.append("form");
  form.append("h2").text(title);
  const done = fill(form, close);
  const buttons = form.append("div").attr("class", "toolbar");
  if (submit) buttons.append("button").attr("type", "submit").text(submit);
  buttons.append("button").attr("type", "button").text(submit ? "Cancel" : "Close").on("click", close);
  form.on("submit", (event) => {
    event.preventDefault();
    if (!submit) return;
    close();
    done();
  });
  dialog.node().showModal();
  form.select("input[type=text]").node()?.select();
}

export function askTerm(title, help, choices, onPick) {
  ask(title, null, (form, close) => {
    NSC.hint(form, help);
    NSC.picker(form, "Search the terms", choices, ({ node }) => {
      close();
      onPick(node);
    });
  });
}

/** With `under`, a box offers to put the new concept under that term. */
export function askName(title, { value = "", under }, onName) {
  ask(title, "Save", (form) => {
    const box = form.append("input").attr("type", "text").attr("aria-label", "Name").attr("required", "").property("value", value);
    const label = under && form.append("label");
    const check = label?.append("input").attr("type", "checkbox").property("checked", true);
    label?.append("span").text(` under “${under}”`);
    return () => onName(box.property("value"), check?.property("checked"));
  });
}

/** `arcs` holds, for each undecided term, the probabilities of its drawn arcs. */
export function askThreshold(arcs, onThreshold) {
  ask("Accept all above a probability", "Accept", (form) => {
    const box = form.append("label").text("From this probability on, in % ").append("input")
      .attr("type", "number").attr("min", 0).attr("max", 100).attr("required", "").property("value", 90);
    const forecast = form.append("p").attr("id", "forecast").attr("aria-live", "polite");
    NSC.hint(form, "The errors are the sum of each arc's chance of being wrong. In a field unlike those that the probabilities were fitted on, there may be more.");
    const least = () => Number(box.property("value"));
    const tell = () => {
      // An arc counts as it is shown, in whole percents.
      const chosen = arcs.filter((sure) => parseInt(NSC.percent(d3.min(sure)), 10) >= least()).flat();
      forecast.text(`Arcs to accept: ${chosen.length.toLocaleString("en")}. Errors to expect among them: ${d3.sum(chosen, (sure) => 1 - sure).toFixed(2)}.`);
    };
    box.on("input", tell);
    tell();
    return () => onThreshold(least() / 100);
  });
}

const NAMED = 8;
const FORMATS = {
  ".ttl": "SKOS, Turtle", ".rdf": "SKOS, RDF/XML", ".xml": "SKOS, RDF/XML", ".nt": "SKOS, N-Triples", ".owl": "OWL", ".obo": "OBO",
  ".graphml": "GraphML", ".tsv": "Table", ".csv": "Table", ".xlsx": "Excel", ".txt": "Paths",
};

/** `unplaced` are the labels of the new terms that have no place yet. */
export function askFile({ suffixes, note }, unplaced, onFile) {
  ask("Download", "Download", (form) => {
    const files = [
      ...suffixes.map((suffix) => [`reviewed${suffix}`, FORMATS[suffix] ?? "Taxonomy"]),
      ["changes.tsv", "The list of changes"],
      ["decisions.tsv", "Your decisions, for later runs"],
    ];
    const menu = form.append("select").attr("aria-label", "File");
    menu.selectAll("option").data(files).join("option").attr("value", ([name]) => name).text(([name, kind]) => `${kind} (${name})`);
    NSC.hint(form, "The taxonomy is the graph as it is drawn, undecided arcs included. In the format that your terms came in, all else in that file is kept.");
    if (unplaced.length) {
      const rest = unplaced.length > NAMED ? ` and ${unplaced.length - NAMED} more` : "";
      form.append("p").attr("class", "notice").text(`Left out until you place them: ${unplaced.slice(0, NAMED).join(", ")}${rest}.`);
    }
    if (note) form.append("p").attr("class", "notice").text(note);
    return () => onFile(menu.property("value"));
  });
}

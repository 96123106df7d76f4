// What the user has chosen. It lives in the address, so that a link or the back button restores it.

const NUMBERS = ["layer", "show", "cluster"];
const LISTS = ["also", "members", "lengths", "pair"];
const WORDS = ["view", "word", "glyphs"];

/** Cluster numbers mean nothing at another layer. */
export const NO_CLUSTERS = { also: null, cluster: null, members: null, lengths: null, pair: null };
export const NO_SELECTION = { ...NO_CLUSTERS, word: null };

let state = fromAddress();
let listener;

function fromAddress() {
  const query = new URLSearchParams(location.search);
  const read = (keys, parse) => keys.map((key) => [key, query.get(key) ? parse(query.get(key)) : null]);
  return Object.fromEntries([
    ...read(NUMBERS, Number),
    ...read(LISTS, (text) => text.split(",").map(Number)),
    ...read(WORDS, String),
  ]);
}

export function toQuery(values) {
  const given = Object.entries(values).filter(([, value]) => value != null && `${value}` !== "");
  return new URLSearchParams(given).toString().replaceAll("%2C", ",");
}

export const current = () => state;

/** `entry` is what becomes of the browser's history: "push", "replace", or "none" during a drag. */
export function update(changes, entry = "push") {
  state = { ...state, ...changes };
  const search = `?${toQuery(state)}`;
  if (entry !== "none" && search !== location.search) history[`${entry}State`](null, "", search);
  listener?.();
}

export function onChange(callback) {
  listener = callback;
  addEventListener("popstate", () => update(fromAddress(), "none"));
}

/** The clusters that the selection names. */
export const selectedClusters = ({ pair, cluster }) => pair?.slice(0, 2) ?? (cluster == null ? [] : [cluster]);

export const selectCluster = (cluster) => update({ cluster, pair: null, word: null });
export const selectPair = (pair) => update({ pair, cluster: null, word: null });
export const selectWord = (word, cluster = null) => update({ word, cluster, pair: null, members: null, lengths: null });

/** The clusters that hold the found word, the commonest first. */
export const foundClusters = ({ evidence }) => (evidence?.clusters ?? []).map((place) => place.cluster);

/** A search outlasts the choice of a cluster that holds its word, or of none. */
export function pickCluster(scene, cluster) {
  const { word } = scene.state;
  if (word && (cluster == null || foundClusters(scene).includes(cluster))) selectWord(word, cluster);
  else selectCluster(cluster);
}

/** With no pair selected, the sentences follow the brush. */
export function setBrush(key, brush, entry) {
  update({ [key]: brush, ...(brush && !state.pair && { cluster: brush[0], word: null }) }, entry);
}

// How numbers and clusters are put into words.

export const number = d3.format(",");
export const percent = (share) => (share > 0 && share < 0.01 ? d3.format(".1~%")(share) : NSC.percent(share));
export const count = (amount, one, many = `${one}s`) => `${number(amount)} ${amount === 1 ? one : many}`;

export const join = (words) => words.join(" · ");

/** As many whole items as fit in a width, in type of that size and weight; at least one. */
export function fitting(items, width, fontSize, weight) {
  let kept = 1;
  while (kept < items.length && NSC.textWidth(join(items.slice(0, kept + 1)), fontSize, weight) <= width) kept += 1;
  return join(items.slice(0, kept));
}

/** A cluster's most telling words. */
export const wordsOf = (overview, cluster, most) => overview.clusters[cluster].words.slice(0, most).map((word) => word.text);
export const label = (overview, cluster, most = 4) => join(wordsOf(overview, cluster, most));

export const named = (overview, cluster) => `Cluster ${cluster}: ${label(overview, cluster)}`;

export function size(overview, cluster) {
  const { distinct, occurrences } = overview.clusters[cluster];
  return `${count(distinct, "distinct word")}, ${count(occurrences, "occurrence")}`;
}

export const apart = (spacing) => (spacing ? `with ${count(spacing, "span")} between` : "directly");

/** Tell a screen reader what the keyboard has reached. */
export const speak = (text) => d3.select("#spoken").text(text);

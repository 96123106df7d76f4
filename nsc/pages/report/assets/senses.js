// The cloud of one word, with a symbol for each sense.
"use strict";

(() => {
  const card = d3.select("#cloud");
  const chart = NSC.scatter(card, DATA.points, DATA.names, 480);
  NSC.exportButtons(card.select(".card-head").node(), () => chart.node(), "senses");
})();

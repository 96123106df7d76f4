// How long each cluster's spans are.

import { PAD, brushRows, drawRows, parts } from "./rows.js";
import { count, named, percent } from "./wording.js";

/** The last length stands for all longer ones too. */
export const lengthName = (overview, length) => (length === overview.lengths[0].length ? `${length}+` : `${length}`);

export function drawSpans(scene, sizes) {
  const { overview } = scene;
  const [svg, width, steps] = [d3.select("#spans"), sizes.spans, overview.lengths[0].length];
  const cell = (width - 2 * PAD) / steps;
  const shares = (cluster) => overview.lengths[cluster].map((spans, _, all) => spans / d3.sum(all));
  const shade = d3.scaleSqrt([0, 1], ["#fff", NSC.token("accent")]);

  parts(d3.select("#spans-axis").attr("width", width).attr("height", 18), "text", "length", d3.range(steps))
    .attr("x", (step) => PAD + (step + 0.5) * cell - 3).attr("y", 13).text((step) => lengthName(overview, step + 1));

  const rows = drawRows(svg, scene, sizes, width);
  if (!sizes.areSame) {
    parts(rows, "rect", "cell", shares)
      .attr("x", (_, step) => PAD + step * cell + 0.5).attr("width", cell - 1)
      .attr("y", sizes.row * 0.2).attr("height", sizes.row * 0.6).attr("rx", 1.5)
      .attr("fill", (share) => (share ? shade(Math.max(share, 0.005)) : "none"));
  }
  const line = (cluster, step) =>
    `${count(overview.lengths[cluster][step], "span")} of length ${lengthName(overview, step + 1)} (${percent(shares(cluster)[step])})`;

  brushRows(svg, scene, sizes, {
    key: "lengths",
    width,
    steps,
    toValues: (ends) => ends.map((step) => step + 1),
    toSteps: (ends) => ends.map((length) => length - 1),
    describe: (cluster, step) => {
      const told = step == null ? d3.range(steps).filter((each) => overview.lengths[cluster][each]) : [step];
      return [named(overview, cluster), ...told.map((each) => line(cluster, each))].join("\n");
    },
  });
}

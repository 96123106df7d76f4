// Each cluster's glyph. Shape and filling alone tell 104 clusters apart; colour only helps.

const SHAPES = [
  "M0,-5A5,5 0 1 1 0,5A5,5 0 1 1 0,-5Z",
  "M-4.5,-4.5H4.5V4.5H-4.5Z",
  "M0,-5.5L5.8,4.8H-5.8Z",
  "M0,-6L6,0L0,6L-6,0Z",
  "M-2,-5.7H2V-2H5.7V2H2V5.7H-2V2H-5.7V-2H-2Z",
  "M0,5.5L5.8,-4.8H-5.8Z",
  "M0,-6L1.9,-2.2L6,-1.6L3,1.3L3.7,5.5L0,3.5L-3.7,5.5L-3,1.3L-6,-1.6L-1.9,-2.2Z",
  "M-5,-5.3H5L1.2,0L5,5.3H-5L-1.2,0Z",
  "M5.5,0L-4.8,5.8V-5.8Z",
  "M-2.8,-5.5L0,-2.7L2.8,-5.5L5.5,-2.8L2.7,0L5.5,2.8L2.8,5.5L0,2.7L-2.8,5.5L-5.5,2.8L-2.7,0L-5.5,-2.8Z",
  "M-6,3.5V2.5A6,6 0 0 1 6,2.5V3.5Z",
  "M-5.5,0L4.8,5.8V-5.8Z",
  "M-2.6,-6H2.6V6H-2.6Z",
];
// The part of each shape that is inked: all, none, left, top, the centre, right, bottom, a stripe.
const FILLINGS = [
  "M-7,-7H7V7H-7Z", "M0,0", "M-7,-7H0V7H-7Z", "M-7,-7H7V0H-7Z",
  "M-1.5,-1.5H1.5V1.5H-1.5Z", "M0,-7H7V7H0Z", "M-7,0H7V7H-7Z", "M-7,-1H7V1H-7Z",
];
const COLOURS = 8;
const OUTLINE = 1.4;

export const colour = (cluster) => NSC.token(`series-${(cluster % COLOURS) + 1}`);

const shapeOf = (cluster) => SHAPES[cluster % SHAPES.length];
const fillingOf = (cluster) => FILLINGS[Math.floor(cluster / SHAPES.length)];

/** For figures that are zoomed or exported. */
function drawing(cluster) {
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="-7 -7 14 14">
      <clipPath id="c"><path d="${fillingOf(cluster)}"/></clipPath>
      <path d="${shapeOf(cluster)}" fill="#fff" stroke="${colour(cluster)}" stroke-width="${OUTLINE}" stroke-linejoin="round"/>
      <path d="${shapeOf(cluster)}" fill="${colour(cluster)}" clip-path="url(#c)"/></svg>`;
  return `data:image/svg+xml,${encodeURIComponent(svg)}`;
}

const bitmaps = [];

/** The same as pixels. A browser paints a drawing anew at each use, and a brush shows hundreds. */
export const bitmap = (cluster) => bitmaps[cluster];

function paint(cluster) {
  const side = 32 * Math.ceil(devicePixelRatio);
  const canvas = Object.assign(document.createElement("canvas"), { width: side, height: side });
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  const shape = new Path2D(shapeOf(cluster));
  pen.setTransform(side / 14, 0, 0, side / 14, side / 2, side / 2);
  Object.assign(pen, { fillStyle: "#fff", strokeStyle: colour(cluster), lineWidth: OUTLINE, lineJoin: "round" });
  pen.fill(shape);
  pen.stroke(shape);
  pen.clip(new Path2D(fillingOf(cluster)));
  pen.fillStyle = colour(cluster);
  pen.fill(shape);
  return canvas.toDataURL();
}

/** Give every element with a `data-cluster` its cluster's `--glyph` and `--colour`. */
export function styleClusters(count) {
  bitmaps.push(...d3.range(count).map(paint));
  const rule = (cluster) => `[data-cluster="${cluster}"]{--glyph:url("${bitmap(cluster)}");--colour:${colour(cluster)}}`;
  d3.select("head").append("style").text(d3.range(count).map(rule).join(""));
}

export const addGlyph = (parent, cluster) => parent.append("i").attr("class", "glyph").attr("data-cluster", cluster);

/** In an SVG, centred on the parent's origin. `cluster` is a function of the datum. */
export function addSvgGlyph(parent, cluster, size = 14) {
  return parent.append("image").attr("href", (datum) => drawing(cluster(datum)))
    .attr("x", -size / 2).attr("y", -size / 2).attr("width", size).attr("height", size);
}

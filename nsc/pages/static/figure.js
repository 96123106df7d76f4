// What every figure shares: colours, tooltips and export.
"use strict";

window.NSC = window.NSC || {};

(() => {
  const STYLES = [
    "fill", "fill-opacity", "stroke", "stroke-width", "stroke-opacity", "stroke-dasharray",
    "stroke-linecap", "stroke-linejoin", "opacity", "font-family", "font-size", "font-weight", "font-style",
    "text-anchor", "dominant-baseline", "paint-order", "display",
  ];
  const NOT_INHERITED = { opacity: "1", display: "inline" };
  // Browsers give a blank canvas past about 16,000 pixels a side.
  const PNG = { scale: 3, side: 16000, area: 64e6 };

  const tokens = new Map();
  /** The value of one of the stylesheet's tokens, such as "ink" or "series-1". */
  NSC.token = (name) => {
    if (!tokens.has(name)) {
      tokens.set(name, getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim());
    }
    return tokens.get(name);
  };

  const ruler = document.createElement("canvas").getContext("2d");
  NSC.textWidth = (text, size, weight = 400) => {
    ruler.font = `${weight} ${size}px ${NSC.token("font")}`;
    return ruler.measureText(text).width;
  };

  NSC.shorten = (text, limit) => {
    const letters = Array.from(text);
    return letters.length > limit ? `${letters.slice(0, limit - 1).join("")}…` : text;
  };

  const wholes = new Intl.NumberFormat("en", { maximumFractionDigits: 0, roundingMode: "halfEven" });
  /** A half goes to the even side, as it does in Python and so on the console. */
  NSC.percent = (share) => `${wholes.format(100 * share)}%`;
  /** Rounding must not make a guess look certain. */
  NSC.probability = (value) => (value <= 0.005 ? "<1%" : value >= 0.995 && value < 1 ? ">99%" : NSC.percent(value));

  let tooltip;
  NSC.hideTip = () => tooltip?.attr("hidden", "");

  /** Show a tooltip beside a point of the window, and to the left of `right`. */
  NSC.showTip = (content, x, y, right = innerWidth - 20) => {
    if (!content) return NSC.hideTip();
    tooltip ??= d3.select("body").append("div").attr("class", "tooltip").attr("role", "tooltip");
    const box = tooltip.attr("hidden", null).style("left", 0).text(content).node().getBoundingClientRect();
    const below = y + 16 + box.height < innerHeight;
    return tooltip
      .style("left", `${Math.max(4, Math.min(x + 12, right - box.width))}px`)
      .style("top", `${below ? y + 16 : y - box.height - 8}px`);
  };

  /** Show text(datum, event) beside the pointer. */
  NSC.tip = (selection, text) =>
    selection.on("pointerleave.tip", NSC.hideTip)
      .on("pointermove.tip", (event, datum) => NSC.showTip(text(datum, event), event.clientX, event.clientY));

  /** A copy of a drawn SVG that needs no stylesheet, without its [data-screen-only] parts. */
  NSC.standalone = (svg) => {
    const copy = svg.cloneNode(true);
    const visit = (from, to, inherited) => {
      const computed = getComputedStyle(from);
      const own = Object.fromEntries(STYLES.map((name) => [name, computed.getPropertyValue(name)]));
      to.removeAttribute("class");
      to.removeAttribute("style");
      for (const name of STYLES) {
        const isDefault = own[name] === (NOT_INHERITED[name] ?? inherited[name]);
        if (isDefault) to.removeAttribute(name);
        else to.setAttribute(name, own[name]);
      }
      Array.from(from.children).forEach((child, i) => visit(child, to.children[i], own));
    };
    visit(svg, copy, {});
    d3.select(copy).selectAll("[data-screen-only]").remove();
    const { width, height } = svg.viewBox.baseVal?.width ? svg.viewBox.baseVal : svg.getBoundingClientRect();
    for (const name of copy.getAttributeNames()) if (/^(tabindex|aria-value)/.test(name)) copy.removeAttribute(name);
    return d3.select(copy).attr("width", width).attr("height", height).attr("role", "img").node();
  };

  // XML has no way to write most control characters.
  const toXml = (svg) => new XMLSerializer().serializeToString(svg).replace(/[\0-\x08\v\f\x0e-\x1f]/g, "\ufffd");

  async function toPng(svg) {
    const image = new Image();
    image.src = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(toXml(svg))}`;
    await image.decode();
    const [width, height] = [+svg.getAttribute("width"), +svg.getAttribute("height")];
    const scale = Math.min(PNG.scale, PNG.side / Math.max(width, height), Math.sqrt(PNG.area / (width * height)));
    const canvas = Object.assign(document.createElement("canvas"), { width: width * scale, height: height * scale });
    const context = canvas.getContext("2d");
    context.fillStyle = "#fff";
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.drawImage(image, 0, 0, canvas.width, canvas.height);
    return new Promise((resolve) => canvas.toBlob(resolve));
  }

  async function showToCopy(name, blob, url) {
    const isPicture = blob.type === "image/png";
    const dialog = d3.select("body").append("dialog").attr("class", "card").attr("aria-label", name);
    const head = dialog.append("div").attr("class", "card-head");
    head.append("h2").text(name);
    head.append("button").text("Close").on("click", () => dialog.node().close());
    dialog.append("p").attr("class", "hint").text(
      `This viewer blocks downloads. ${isPicture ? "Right-click the picture to save it" : "Copy the text into a file"}, ` +
        "or download this page and open it in a tab of its own.",
    );
    const content = isPicture
      ? dialog.append("img").attr("src", url).attr("alt", name)
      : dialog.append("textarea").attr("readonly", "").attr("aria-label", name).property("value", await blob.text());
    dialog.on("close", () => {
      dialog.remove();
      URL.revokeObjectURL(url);
    });
    dialog.node().showModal();
    if (!isPicture) content.node().select();
  }

  /** Hand the user a file. MLflow's sandboxed frame drops downloads silently, so there it is shown. */
  NSC.save = (name, blob) => {
    const url = URL.createObjectURL(blob);
    if (window.origin === "null" && window.top !== window) return showToCopy(name, blob, url);
    Object.assign(document.createElement("a"), { href: url, download: name }).click();
    return setTimeout(() => URL.revokeObjectURL(url), 60000);
  };

  NSC.saveButton = (element, label, name, getBlob) =>
    d3.select(element).append("button").attr("class", "quiet").attr("title", `Save ${name}`).text(label)
      .on("click", async () => NSC.save(name, await getBlob()));

  /** Add SVG and PNG buttons. getSvg gives an SVG on the page, or one from NSC.standalone. */
  NSC.exportButtons = (element, getSvg, name) => {
    const figure = (svg = getSvg()) => (svg.isConnected ? NSC.standalone(svg) : svg);
    NSC.saveButton(element, "SVG", `${name}.svg`, () => new Blob([toXml(figure())], { type: "image/svg+xml" }));
    NSC.saveButton(element, "PNG", `${name}.png`, () => toPng(figure()));
  };
})();

"use strict";
// The interactive score plot, with tooltips, a search for rows, and menus for the axes and the colours.
// Its data comes from explorer.py. Names from the data are only ever inserted as text, never as HTML.
const ROW_ORDER = -1;  // the axis that shows the row number instead of a component
const MAX_LABELLED_MATCHES = 12;  // with more matches than this, only the current one is marked
const MAX_LABEL_LENGTH = 40;  // a longer name appears only in the search result, where it need not be cut
const REACH = { mouse: 10, finger: 22 };  // how near the pointer must be to pick a point, in pixels
const MIN_SPACING = 2;  // pixels between the centres of points, so that a tap can tell them apart
const MAX_SEPARATED_POINTS = 500;  // with more points than this, overlapping ones are not moved apart
const HOLLOW = { colour: "#fff" };  // the style of an undrawn row whose colour is not known
const HINT = "Point at or tap a row to see its numbers, or press Tab to reach the plot and use the arrow keys.";
const CROSS = [[-.4, -1.2], [.4, -1.2], [.4, -.4], [1.2, -.4], [1.2, .4], [.4, .4], [.4, 1.2], [-.4, 1.2], [-.4, .4],
  [-1.2, .4], [-1.2, -.4], [-.4, -.4]];
const rotate45 = (corners) => corners.map(([u, v]) => [(u - v) * Math.SQRT1_2, (u + v) * Math.SQRT1_2]);
// The polygon for each matplotlib marker. Any other marker is drawn as a circle.
const CORNERS = {
  s: [[-.85, -.85], [.85, -.85], [.85, .85], [-.85, .85]],
  "^": [[0, -1.05], [1.1, 1.05], [-1.1, 1.05]],
  v: [[0, 1.05], [1.1, -1.05], [-1.1, -1.05]],
  D: [[0, -1.2], [1.2, 0], [0, 1.2], [-1.2, 0]],
  P: CROSS,
  "+": CROSS,
  X: rotate45(CROSS),
  x: rotate45(CROSS),
  "*": Array.from({ length: 10 }, (_, i) => {
    const radius = i % 2 ? .6 : 1.5;
    return [radius * Math.sin(i * Math.PI / 5), -radius * Math.cos(i * Math.PI / 5)];
  }),
};

const explorer = document.getElementById("explorer");
const parts = {};  // the controls and containers, by name
let data;
let drawn;  // the rows that are drawn
let rows;  // all the rows that a search can find
let points = [];  // the SVG element of each drawn row
let view;  // the current axes and colouring, and a function that gives a row's position
let matches = [];
let isExact = false;  // whether the matches have exactly the name that was typed
let current = 0;  // the index of the current match
let picked;  // the point that the tooltip describes

// Append a new HTML or SVG element to the parent, and return it.
function add(parent, tag, attributes = {}, text = "") {
  const isSvg = tag === "svg" || parent instanceof SVGElement;
  const element = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

// Draw the marker of a legend entry at [x, y], and return its element.
function drawMarker(parent, entry, [x, y], size, attributes = {}) {
  const corners = CORNERS[entry.marker];
  if (!corners) return add(parent, "circle", { cx: x, cy: y, r: size, fill: entry.colour, ...attributes });
  const outline = corners.map(([u, v]) => `${x + u * size},${y + v * size}`).join(" ");
  return add(parent, "polygon", { points: outline, fill: entry.colour, ...attributes });
}

// Reading the data

// Large data is stored as a string of gzipped JSON in base64.
async function decompress(stored) {
  if (typeof stored !== "string") return stored;
  const bytes = Uint8Array.from(atob(stored), (letter) => letter.charCodeAt(0));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

function readRows(table, isDrawn) {
  const flagged = new Set(table.flagged);
  let number = 0;
  return table.names.map((name, i) => {
    number += table.steps[i];
    return { table, i, name, number, isDrawn, key: name.toLowerCase(), isFlagged: flagged.has(i) };
  });
}

const axisName = (axis) => (axis === ROW_ORDER ? "Row" : data.axes[axis]);
const shortAxisName = (axis) => axisName(axis).split(" ")[0];
const valueOf = (row, axis) => (axis === ROW_ORDER ? row.number : row.table.scores[axis]?.[row.i] / 10 ** data.decimals[axis]);
// A large report leaves out some scores of the undrawn rows.
const hasValue = (row, axis) => !Number.isNaN(valueOf(row, axis));
const formatNumber = (value) => String(Number(value.toPrecision(12)));
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const withCommas = (count) => count.toLocaleString("en");

// Return the row's group or value in the colour column. For undrawn rows, only groups are stored.
function groupOf(row) {
  const { colouring } = view;
  if (!colouring) return undefined;
  if (row.isDrawn) return colouring.values?.[row.i] || styleOf(row).name;
  const groups = row.table.groups[parts.colour.value];
  return groups?.names[groups.codes[row.i]];
}

function styleOf(row) {
  const { colouring } = view;
  if (!colouring) return { colour: data.plain };
  if (row.isDrawn) return colouring.entries[colouring.codes[row.i]];
  const group = groupOf(row);
  return (group && colouring.entries.find((entry) => entry.name === group)) || HOLLOW;
}

// Return the lines of text that describe a row in the tooltip and in the search result.
function describeRow(row) {
  const lines = [row.name + (row.isFlagged ? " (flagged)" : "")];
  if (groupOf(row)) lines.push(`${view.colouring.name}: ${groupOf(row)}`);
  for (const axis of view.axes.filter((shown) => hasValue(row, shown))) {
    const value = valueOf(row, axis);
    const decimals = data.decimals[axis];
    lines.push(`${shortAxisName(axis)} ${decimals > 0 && decimals < 9 ? value.toFixed(decimals) : formatNumber(value)}`);
  }
  if (row.isDrawn) {
    const [t2, q] = data.distances.map((measure) => measure[row.i]);
    lines.push(t2 || q ? `T² ${t2}, Q ${q}` : "not checked");
  }
  return lines;
}

// Drawing

// Undrawn rows count too, so that any row that is found lies inside the frame.
const valuesOn = (axis) => rows.filter((row) => hasValue(row, axis)).map((row) => valueOf(row, axis));

// Return the range of an axis that covers the values, and ±reach if that is not 0, with a margin of 10%.
function extent(values, reach) {
  const low = values.reduce((a, b) => Math.min(a, b), reach ? -reach : Infinity);
  const high = values.reduce((a, b) => Math.max(a, b), reach || -Infinity);
  return { middle: (low + high) / 2, span: 1.1 * (high - low) || 1 };
}

// Return round tick values, at multiples of 1, 2 or 5 times a power of ten.
function ticks({ middle, span }, pixels) {
  const rough = span / Math.max(pixels / 70, 6);  // the minimum keeps some ticks on a narrow screen
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
  const first = Math.ceil((middle - span / 2) / step);
  const last = Math.floor((middle + span / 2) / step);
  return Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
}

function drawFrame(svg, box, ranges, toPixels) {
  const line = (x1, y1, x2, y2, value) => add(svg, "line", { x1, y1, x2, y2, stroke: value ? "#f0f0f0" : "#bbb" });
  for (const value of ticks(ranges[0], box.width)) {
    const [x] = toPixels(value, 0);
    line(x, box.top, x, box.bottom, value);
    add(svg, "text", { x, y: box.bottom + 16, "text-anchor": "middle" }, formatNumber(value));
  }
  for (const value of ticks(ranges[1], box.height)) {
    const [, y] = toPixels(0, value);
    line(box.left, y, box.left + box.width, y, value);
    add(svg, "text", { x: box.left - 6, y: y + 4, "text-anchor": "end" }, formatNumber(value));
  }
  add(svg, "rect", { x: box.left, y: box.top, width: box.width, height: box.height, fill: "none", stroke: "#555" });
  const title = { "text-anchor": "middle", "font-size": 14 };
  const [across, up] = view.axes.map(axisName);
  add(svg, "text", { x: box.left + box.width / 2, y: box.bottom + 36, ...title }, across);
  add(svg, "text", { transform: `translate(13 ${box.top + box.height / 2}) rotate(-90)`, ...title }, up);
}

// Draw the T² limit on components a and b. The Cholesky factor of their 2×2 matrix maps a circle to the ellipse.
function drawLimit(svg, [a, b], toPixels) {
  const first = Math.sqrt(data.limit[a][a]);
  const shared = data.limit[a][b] / first;
  const second = Math.sqrt(Math.max(data.limit[b][b] - shared ** 2, 0));
  const angles = Array.from({ length: 120 }, (_, i) => (i * Math.PI) / 60);
  const outline = angles.map((t) => toPixels(first * Math.cos(t), shared * Math.cos(t) + second * Math.sin(t))).join(" ");
  add(svg, "polygon", { points: outline, fill: "none", stroke: "#777", "stroke-dasharray": "5 4" });
}

function drawLegend(hasLimit) {
  const { legend } = parts;
  const colouring = view.colouring;
  legend.replaceChildren();
  if (colouring) add(legend, "strong", {}, colouring.name);
  for (const entry of colouring?.entries.filter(({ name }) => name) ?? []) {
    const item = add(legend, "span");
    drawMarker(add(item, "svg", { width: 14, height: 14 }), entry, [7, 7], 4.5);
    item.append(entry.name);
  }
  if (colouring?.ends) {
    const item = add(legend, "span", {}, colouring.ends[0]);
    const shades = colouring.entries.filter(({ name }) => !name).map(({ colour }) => colour);
    add(item, "span", { class: "ramp" }).style.background = `linear-gradient(to right, ${shades})`;
    item.append(colouring.ends[1]);
  }
  if (data.drawn.flagged.length) {
    const item = add(legend, "span");
    add(add(item, "svg", { width: 14, height: 14 }), "circle", { cx: 7, cy: 7, r: 6, class: "ring" });
    item.append("flagged as an outlier");
  }
  if (hasLimit) add(legend, "span", {}, "Dashed: the model's T² limit on these two components");
}

// Move each centre that is too near an earlier one by at most MIN_SPACING, if there is room for it.
function separateOverlaps(centres) {
  if (centres.length > MAX_SEPARATED_POINTS) return centres;
  const directions = Array.from({ length: 8 }, (_, i) => [Math.cos(i * Math.PI / 4), Math.sin(i * Math.PI / 4)]);
  const moves = [0, MIN_SPACING / 2, MIN_SPACING].flatMap((length) => directions.map(([u, v]) => [length * u, length * v]));
  const placed = [];
  const isFree = (centre) => placed.every((other) => distance(centre, other) > 0.99 * MIN_SPACING);
  for (const [x, y] of centres) placed.push(moves.map(([u, v]) => [x + u, y + v]).find(isFree) ?? [x, y]);
  return placed;
}

const MIN_RANGE_RATIO = 1 / 8;  // if the ratio of the short range to the long one is below this, the short axis is stretched
const ROUNDING_RATIO = 1e-9;  // below this ratio, the short range is only rounding error and is not stretched

const plotWidth = () => Math.max(parts.stage.clientWidth, 280);

function draw() {
  const { stage, tip } = parts;
  const axes = [Number(parts.across.value), Number(parts.up.value)];
  const width = plotWidth();
  const height = Math.min(width * 1.05, 500);
  const box = { left: 62, top: 6, width: width - 68, height: height - 50, bottom: height - 44 };
  const isPlane = axes[0] !== ROW_ORDER;
  const hasLimit = isPlane && Boolean(data.limit);
  const reach = (axis) => (hasLimit ? Math.sqrt(data.limit[axis][axis]) : 0);
  const ranges = axes.map((axis) => extent(valuesOn(axis), reach(axis)));
  const [short, long] = ranges.map((range) => range.span).sort((a, b) => a - b);
  const isStretched = isPlane && short < MIN_RANGE_RATIO * long && short > ROUNDING_RATIO * long;
  if (isPlane && !isStretched) {  // equal aspect, so that distances are true
    const unit = Math.max(ranges[0].span / box.width, ranges[1].span / box.height);
    ranges[0].span = unit * box.width;
    ranges[1].span = unit * box.height;
  }
  const toPixels = (x, y) => [
    box.left + box.width * (0.5 + (x - ranges[0].middle) / ranges[0].span),
    box.top + box.height * (0.5 - (y - ranges[1].middle) / ranges[1].span),
  ];
  const exactPosition = (row) => toPixels(valueOf(row, axes[0]), valueOf(row, axes[1]));
  const centres = separateOverlaps(drawn.map(exactPosition));
  const positionOf = (row) => (row.isDrawn ? centres[row.i] : exactPosition(row));
  view = { axes, width, positionOf, colouring: data.colourings[parts.colour.value] };

  stage.replaceChildren(tip);
  const svg = add(stage, "svg", { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Scores" });
  drawFrame(svg, box, ranges, toPixels);
  if (hasLimit) drawLimit(svg, axes, toPixels);
  const size = Math.max(1.6, Math.min(5, 60 / Math.sqrt(drawn.length)));
  const opacity = drawn.length > 2000 ? 0.45 : 0.85;
  points = drawn.map((row) => {
    const centre = positionOf(row);
    const attributes = { class: "point", "fill-opacity": opacity, tabindex: row.i ? -1 : 0, role: "img", "aria-label": row.name };
    return Object.assign(drawMarker(svg, styleOf(row), centre, size, attributes), { row, centre });
  });
  for (const row of drawn.filter(({ isFlagged }) => isFlagged)) {
    const [cx, cy] = positionOf(row);
    add(svg, "circle", { cx, cy, r: 1.5 * size + 1.5, class: "ring", "stroke-width": size / 3.5 });
  }
  parts.marks = add(svg, "g", { class: "marks" });
  drawLegend(hasLimit);
  if (isStretched) add(parts.legend, "span", {}, "The short axis is stretched, so distances are not to scale.");
  showMatches();
}

// Finding a row

const wordsOf = (text) => text.match(/[\p{L}\p{M}\p{N}]+(?:\.\d+)*/gu) ?? [];

// Match whole words in order, so that "town 7" finds "site 'town', month '7'", but not month 17.
function hasWordsInOrder(row, words) {
  if (!words.length || !words.every((word) => row.key.includes(word))) return false;
  let found = 0;
  for (const word of wordsOf(row.key)) if (word === words[found]) found += 1;
  return found === words.length;
}

function rowsNamed(query) {
  const label = data.prefix.toLowerCase() + query;
  return rows.filter(({ key }) => key === query || key === label || key.startsWith(`${label} (`));
}

function rowsLike(query) {
  const words = wordsOf(query);
  const byWords = rows.filter((row) => hasWordsInOrder(row, words));
  const byText = rows.filter((row) => row.key.includes(query));
  return [...new Set(byWords.concat(byText))];
}

const searchText = () => parts.search.value.trim().toLowerCase();

function find() {
  const query = searchText();
  matches = query ? rowsNamed(query) : [];
  isExact = matches.length > 0;
  if (query && !isExact) matches = rowsLike(query);
  current = 0;
  showMatches();
}

function showMatches() {
  const isSearching = Boolean(searchText());
  const found = new Set(matches);
  pick(undefined);
  parts.stage.classList.toggle("has-matches", matches.length > 0);
  for (const point of points) point.classList.toggle("found", found.has(point.row));
  parts.marks.replaceChildren();
  for (const row of matches.length <= MAX_LABELLED_MATCHES ? matches : [matches[current]]) {
    if (view.axes.every((axis) => hasValue(row, axis))) markMatch(row);
  }
  parts.outcome.textContent = isSearching ? searchResult() : "";
}

function markMatch(row) {
  const [x, y] = view.positionOf(row);
  drawMarker(parts.marks, styleOf(row), [x, y], 5, { class: "match" });
  if (row === matches[current]) add(parts.marks, "circle", { cx: x, cy: y, r: 11, class: "current" });
  if (row.name.length > MAX_LABEL_LENGTH) return;
  const label = add(parts.marks, "text", { y: y < 30 ? y + 25 : y - 15 }, row.name);
  const length = label.getComputedTextLength();
  label.setAttribute("x", Math.max(0, Math.min(x - length / 2, view.width - length)));
}

// Return the sentences that report the result of the search.
function searchResult() {
  const sentences = [];
  const row = matches[current];
  const isComplete = rows.length === data.count;
  if (!row) sentences.push(isComplete ? "No row in this report has that name." : "No drawn row has that name.");
  if (matches.length > 1) {
    sentences.push(`Match ${withCommas(current + 1)} of ${withCommas(matches.length)}; Enter goes to the next.`);
  }
  if (row) {
    sentences.push(`${isExact ? "" : "Partial match: "}${describeRow(row).join("; ")}.`);
    const lacking = [...new Set(view.axes)].filter((axis) => !hasValue(row, axis)).map(shortAxisName);
    if (lacking.length) sentences.push(`It is not marked, because the report has no room for its ${lacking.join(" and ")}.`);
  }
  if (!isComplete && !isExact) {
    sentences.push(
      `The report has room for only ${withCommas(rows.length)} of the ${withCommas(data.count)} rows.`,
      "The table that pca project writes has the scores of every row.",
    );
  }
  return sentences.join(" ");
}

function nextMatch(event) {
  if (event.key !== "Enter" || !matches.length) return;
  current = (current + (event.shiftKey ? -1 : 1) + matches.length) % matches.length;
  showMatches();
}

// Pointing

// Return the point nearest to the pointer, if any is within reach. The event's target would not do, because
// points overlap and the one on top is often not the one that the reader means.
function nearestPoint({ clientX, clientY, pointerType }) {
  const box = parts.stage.getBoundingClientRect();
  const scale = view.width / box.width;
  // A whole-number position stands for the middle of that pixel.
  const middle = (position) => (Number.isInteger(position) ? position + 0.5 : position);
  const pointer = [(middle(clientX) - box.left) * scale, (middle(clientY) - box.top) * scale];
  const away = (point) => distance(point.centre, pointer);
  const nearest = points.reduce((best, point) => (away(point) < away(best) ? point : best));
  return away(nearest) <= (pointerType === "touch" ? REACH.finger : REACH.mouse) ? nearest : undefined;
}

// Highlight a point and show its tooltip, or hide the tooltip if there is no point.
function pick(point) {
  const { tip } = parts;
  picked?.classList.remove("picked");
  picked = point;
  tip.hidden = !point;
  if (!point) return;
  point.classList.add("picked");
  const [x, y] = point.centre;
  const toLeft = x > view.width / 2;
  tip.textContent = describeRow(point.row).join("\n");
  tip.style.top = `${y + 10}px`;
  tip.style.left = toLeft ? "" : `${x + 10}px`;
  tip.style.right = toLeft ? `${view.width - x + 10}px` : "";
}

function hover(event) {
  if (event.pointerType === "touch") return;  // every tap ends in a pointerleave, which would hide the tooltip
  const point = event.type === "pointerleave" ? undefined : nearestPoint(event);
  if (point !== picked) pick(point);
}

// Escape hides the tooltip. The point stays picked, so that a slight move of the mouse does not bring the tooltip back.
function dismiss(event) {
  if (event.key === "Escape") parts.tip.hidden = true;
}

function focusNextPoint(event) {
  const offset = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
  if (!offset || !event.target.row) return;
  event.preventDefault();
  points[(event.target.row.i + offset + points.length) % points.length].focus();
}

// Setting up

function addMenu(controls, id, label, options, chosen) {
  // Autocomplete is off, because a browser that restored an earlier choice would not redraw the plot.
  parts[id] = add(add(controls, "label", {}, label), "select", { id, autocomplete: "off" });
  for (const [value, name] of options) add(parts[id], "option", { value }, name);
  parts[id].value = chosen;
  parts[id].addEventListener("change", draw);
}

function listen() {
  const { search, stage } = parts;
  search.addEventListener("input", find);
  search.addEventListener("keydown", nextMatch);
  stage.addEventListener("pointerdown", (event) => pick(nearestPoint(event)));
  stage.addEventListener("pointermove", hover);
  stage.addEventListener("pointerleave", hover);
  stage.addEventListener("pointercancel", () => pick(undefined));  // the finger was only scrolling
  stage.addEventListener("focusin", ({ target }) => target.row && pick(target));
  stage.addEventListener("focusout", ({ target }) => target === picked && pick(undefined));
  stage.addEventListener("keydown", focusNextPoint);
  document.addEventListener("keydown", dismiss);
  new ResizeObserver(() => {
    if (stage.clientWidth && plotWidth() !== view.width) requestAnimationFrame(draw);
  }).observe(stage);
}

function setUp(stored) {
  data = stored;
  drawn = readRows(data.drawn, true);
  rows = data.others ? drawn.concat(readRows(data.others, false)).sort((a, b) => a.number - b.number) : drawn;
  const controls = add(explorer, "div", { class: "controls" });
  const components = [...data.axes.entries()];
  const colourNames = data.colourings.map(({ name }) => name);
  addMenu(controls, "across", "Across", [...components, [ROW_ORDER, "Row"]], data.pair[0]);
  addMenu(controls, "up", "Up", components, data.pair[1]);
  addMenu(controls, "colour", "Colour", [[-1, "none"], ...colourNames.entries()], colourNames.indexOf(data.colouring));
  parts.search = add(add(controls, "label", {}, "Find a row"), "input", { id: "search", type: "search", autocomplete: "off" });
  parts.outcome = add(explorer, "p", { id: "outcome", "aria-live": "polite" });
  parts.stage = add(explorer, "div", { class: "stage" });
  parts.tip = add(parts.stage, "div", { class: "tip", id: "tip", role: "status" });
  parts.legend = add(explorer, "div", { class: "legend" });
  if (drawn.length < data.count) {
    const share = `${withCommas(drawn.length)} of ${withCommas(data.count)}`;
    add(explorer, "p", { class: "note" }, `${share} rows are drawn, with the worst outliers among them.`);
  }
  add(explorer, "p", { class: "note hint" }, HINT);

  explorer.hidden = false;
  document.getElementById("still").hidden = true;
  draw();
  listen();
}

decompress(JSON.parse(document.getElementById("data").textContent)).then(setUp);

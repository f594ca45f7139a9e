"use strict";

// el makes an element. Children that are strings become text, never markup.
function el(tag, attributes, ...children) {
  const svg = ["svg", "line", "polyline", "circle", "text"].includes(tag);
  const node = svg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null) node.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child != null) node.append(child);
  return node;
}

const colour = (i) => `--colour: var(--a${i % 6})`;
const number = (n) => n.toLocaleString("en");

// table makes a table that sorts by any column. A cell is [node, sort key].
function table(titles, rows) {
  const body = el("tbody");
  const key = (cell) => (Array.isArray(cell) ? cell[1] : cell);
  const fill = () => body.replaceChildren(...rows.map((row) => el("tr", {}, row.map((cell) =>
    el("td", {}, Array.isArray(cell) ? cell[0] : typeof cell == "number" ? number(cell) : cell)))));
  const heads = titles.map((title, i) => el("th", { scope: "col" }, el("button", {
    onclick() {
      const sign = heads[i].ariaSort == "ascending" ? -1 : 1;
      heads.forEach((head) => head.removeAttribute("aria-sort"));
      heads[i].ariaSort = sign > 0 ? "ascending" : "descending";
      rows.sort((a, b) => sign * ((key(a[i]) > key(b[i])) - (key(a[i]) < key(b[i]))));
      fill();
    },
  }, title)));
  fill();
  return el("div", { class: "scroll" }, el("table", {}, el("thead", {}, el("tr", {}, heads)), body));
}

const bar = (percent) => [el("span", {}, percent.toFixed(1) + "%", el("span", { class: "bar", style: `--fill: ${percent}%` })), percent];

// chart draws series of [x, percent] points, each with a colour index, as lines or dots.
function chart(label, xTitle, series, width = 1100) {
  const [height, left, bottom] = [270, 44, 40];
  const most = Math.max(1, ...series.map((s) => s.points.at(-1)?.[0] ?? 0));
  const x = (v) => left + (v / most) * (width - left - 24);
  const y = (v) => 10 + (1 - v / 100) * (height - bottom - 10);
  const power = 10 ** Math.floor(Math.log10(Math.max(1, most / 5)));
  const step = power * [1, 2, 5, 10].find((n) => most / (n * power) <= 10);
  const ticks = Array.from({ length: Math.floor(most / step) + 1 }, (_, i) => i * step);
  return el("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    [0, 25, 50, 75, 100].flatMap((v) => [
      el("line", { x1: left, x2: width - 24, y1: y(v), y2: y(v) }),
      el("text", { x: left - 8, y: y(v) + 4, "text-anchor": "end" }, v + "%")]),
    ticks.map((v) => el("text", { x: x(v), y: height - 22, "text-anchor": "middle" }, number(v))),
    el("text", { x: (width + left) / 2, y: height - 4, "text-anchor": "middle" }, xTitle),
    series.flatMap((s) => [
      s.dots ? null : el("polyline", { style: colour(s.colour), points: s.points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") }),
      ...(s.dots || s.points.length < 30 ? s.points : s.points.slice(-1)).map(([a, b]) => el("circle", { style: colour(s.colour), cx: x(a), cy: y(b), r: s.dots ? 2 : 3.5 }))]));
}

const keywords = new Set(("as async await break case chan class const continue crate default defer do else enum extern fallthrough " +
  "fn for func go goto if impl import in interface let loop map match mod move mut namespace new package private pub public range " +
  "return select sizeof static struct switch template trait type typedef union unsafe use using var where while").split(" "));

// highlight splits Go, Rust, C or C++ into lines, each a list of nodes.
function highlight(source) {
  const token = /(\/\/.*|\/\*[^]*?\*\/)|("(?:[^"\\\n]|\\[^])*"|'(?:[^'\\\n]|\\[^'\n]+|\\')'|`[^`]*`)|(\b\d[\w.]*)|(\w+)|[^\w"'`/]+|[^]/g;
  const lines = [[]];
  for (const [text, comment, string, digits, word] of source.matchAll(token)) {
    const kind = comment ? "comment" : string ? "string" : digits ? "number" : keywords.has(word) ? "keyword" : null;
    text.split("\n").forEach((part, i) => {
      if (i > 0) lines.push([]);
      if (part) lines.at(-1).push(kind ? el("span", { class: kind }, part) : part);
    });
  }
  return lines;
}


"use strict";
const PAGE = 25;
const RTL_LETTER = /[\p{Script=Arabic}\p{Script=Hebrew}]/u;
const ACCENT = /(?=\p{Mark})\p{Diacritic}/gu;
// Unicode does not split these into a plain letter and an accent.
const PLAIN = { ł: "l", ø: "o", đ: "d", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe", ς: "σ" };
const ODD_LETTER = new RegExp(`[${Object.keys(PLAIN).join("")}]`, "g");
const $ = (id) => document.getElementById(id);
const directions = JSON.parse($("data").textContent);
let shown = PAGE;

function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

// dir="auto" goes by the first letter, which is wrong for Arabic that begins with a Latin name.
function paragraph(text, language, className) {
  const node = element("p", className, text);
  node.dir = /_(Arab|Hebr)$/.test(language) && RTL_LETTER.test(text) ? "rtl" : "auto";
  return node;
}

function label(text, className, flags = [], score = null) {
  const node = element("span", className, text);
  if (score !== null) node.append(" ", element("small", "", score.toFixed(1)));
  node.append(...flags.map((flag) => element("small", "flag", flag)));
  return node;
}

function pathRow(path, direction) {
  const texts = document.createElement("div");
  if (path.via !== null) texts.append(paragraph(path.via, path.language, "path via"));
  else if (!path.texts.length) texts.append(element("p", "path via", "The source itself"));
  for (const { text, flags, chosen } of path.texts) {
    const node = paragraph(text, direction.target, "path");
    if (chosen) node.append(" ", element("small", "chosen", "✓ chosen"));
    node.append(...flags.map((flag) => element("small", "flag", flag)));
    texts.append(node);
  }
  return [label(path.name, "path", path.flags), texts];
}

function card({ segment, direction }) {
  const node = document.createElement("article");
  const place = `Line ${segment.line}${directions.length > 1 ? `, ${direction.label}` : ""}`;
  node.append(
    label(place, ""), paragraph(segment.source, direction.source, ""),
    label("Reference", ""), paragraph(segment.reference, direction.target, "reference"),
  );
  segment.outputs.forEach((output, index) => {
    node.append(
      label(direction.systems[index], "system", output.flags, output.score),
      paragraph(output.text, direction.target, "output"),
    );
    node.append(...output.paths.flatMap((path) => pathRow(path, direction)));
  });
  return node;
}

// As a hurried reader types it: "muz" for "muž", and "lost number" for "lost_number".
function folded(text) {
  return text.toLowerCase().normalize("NFKD").replace(ACCENT, "")
    .replace(ODD_LETTER, (letter) => PLAIN[letter]).replace(/[_\s]+/g, " ");
}

function holds(segment, query) {
  if (!query) return true;
  const ofPath = (path) =>
    [path.via, ...path.flags, ...path.texts.flatMap((one) => [one.text, ...one.flags])];
  const ofOutput = (output) => [output.text, ...output.flags, ...output.paths.flatMap(ofPath)];
  segment.haystack ??= [segment.source, segment.reference, ...segment.outputs.flatMap(ofOutput)]
    .map((text) => folded(text ?? "")).join("\n");
  return segment.haystack.includes(query);
}

function chosenDirections() {
  const chosen = directions.filter((direction) => direction.label === $("direction").value);
  return chosen.length ? chosen : directions;
}

// Each segment of these directions that the chosen system translated, worst first.
function ranked(chosen) {
  const system = $("system").selectedIndex > 0 ? $("system").value : null;
  const entries = chosen.flatMap((direction) => direction.segments.map((segment) => {
    const scores = segment.outputs
      .filter((_, index) => system === null || direction.systems[index] === system)
      .map((output) => direction.sign * output.score);
    return { segment, direction, worst: Math.min(...scores) };
  }));
  return entries.filter(({ worst }) => worst < Infinity).sort((a, b) => a.worst - b.worst);
}

function draw() {
  const chosen = chosenDirections();
  const entries = ranked(chosen);
  const query = folded($("search").value.trim());
  // "12" or "line 12" puts that line first, before any text that holds the query.
  const line = Number(query.match(/^(?:line *)?(\d+)$/)?.[1]);
  const found = [
    ...entries.filter(({ segment }) => segment.line === line),
    ...entries.filter(({ segment }) => segment.line !== line && holds(segment, query)),
  ];
  $("list").replaceChildren(...found.slice(0, shown).map(card));
  $("more").hidden = found.length <= shown;
  const sum = (count) => chosen.reduce((total, direction) => total + count(direction), 0);
  const [held, total] = [sum((one) => one.segments.length), sum((one) => one.total)];
  const where = chosen.length > 1 ? `all ${chosen.length} directions` : chosen[0].label;
  const cut = held < total
    ? ` The page holds the worst ${held} of ${total}; --segments N adds more.` : "";
  $("count").textContent = `${found.length} of ${entries.length} segments (${where}). `
    + `The numbers are each segment's ${chosen[0].metric}.${cut}`;
}

function restart() {
  shown = PAGE;
  draw();
}

function chooseDirection() {
  const names = ["any system", ...new Set(chosenDirections().flatMap((one) => one.systems))];
  const chosen = $("system").value;
  $("system").replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
  restart();
}

if (directions.length > 1) $("direction").append(new Option("all"));
$("direction").append(...directions.map((direction) => new Option(direction.label)));
$("direction").addEventListener("change", chooseDirection);
$("system").addEventListener("change", restart);
$("search").addEventListener("input", restart);
$("more").addEventListener("click", () => {
  shown += 4 * PAGE;
  draw();
});
chooseDirection();

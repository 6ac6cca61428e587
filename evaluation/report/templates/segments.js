"use strict";
const PAGE = 25;
const RTL_LETTER = /[\p{Script=Arabic}\p{Script=Hebrew}]/u;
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

function card(segment, direction) {
  const node = document.createElement("article");
  node.append(
    label(`Line ${segment.line}`, ""), paragraph(segment.source, direction.source, ""),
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

function folded(text) {
  return text.normalize("NFKC").toLowerCase();
}

function searchable(segment) {
  const ofPath = (path) =>
    [path.via, ...path.flags, ...path.texts.flatMap((one) => [one.text, ...one.flags])];
  const ofOutput = (output) => [output.text, ...output.flags, ...output.paths.flatMap(ofPath)];
  segment.haystack ??= folded(
    [segment.source, segment.reference, ...segment.outputs.flatMap(ofOutput)].join("\n"),
  );
  return segment.haystack;
}

function draw() {
  const direction = directions[$("direction").selectedIndex];
  const system = $("system").selectedIndex - 1;
  const query = folded($("search").value.trim());
  let found = direction.segments.filter((segment) => searchable(segment).includes(query));
  if (system >= 0) {
    found.sort((a, b) => direction.sign * (a.outputs[system].score - b.outputs[system].score));
  }
  // "12" or "line 12" puts that line first, before any text that holds the query.
  const line = Number(query.match(/^(?:line *)?(\d+)$/)?.[1]);
  const numbered = direction.segments.filter((segment) => segment.line === line);
  found = [...numbered, ...found.filter((segment) => segment.line !== line)];
  $("list").replaceChildren(...found.slice(0, shown).map((segment) => card(segment, direction)));
  $("more").hidden = found.length <= shown;
  const held = direction.segments.length;
  const cut = held < direction.total
    ? ` The page holds the worst ${held} of ${direction.total}; --segments N adds more.` : "";
  $("count").textContent =
    `${found.length} of ${held} segments. The numbers are each segment's ${direction.metric}.${cut}`;
}

function restart() {
  shown = PAGE;
  draw();
}

function chooseDirection() {
  const names = ["any system", ...directions[$("direction").selectedIndex].systems];
  const chosen = $("system").value;
  $("system").replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
  restart();
}

$("direction").append(...directions.map((direction) => new Option(direction.label)));
$("direction").addEventListener("change", chooseDirection);
$("system").addEventListener("change", restart);
$("search").addEventListener("input", restart);
$("more").addEventListener("click", () => {
  shown += 4 * PAGE;
  draw();
});
chooseDirection();

// The page to translate. It calls the same routes as any other client.

import { byId, counted, element, flagList, inLanguage, paths } from "./elements.js";
import { request } from "./server.js";

const SEGMENTS_AT_ONCE = 20;
const { source, target, text } = byId("form").elements;
let languages = [];
let result = null;
let latestRequest = 0;
let lastFile = null;

function say(words, isProblem = false) {
  Object.assign(byId("status"), { textContent: words, className: isProblem ? "problem" : "quiet" });
}

function choose(select, code) {
  if ([...select.options].some((option) => option.value === code)) select.value = code;
}

function offerTargets(wanted = target.value) {
  const sources = languages.filter(({ code }) => ["auto", code].includes(source.value));
  const reachable = new Set(sources.flatMap(({ targets }) => targets));
  target.replaceChildren(...languages.filter(({ code }) => reachable.has(code)).map(({ code, name }) => new Option(name, code)));
  choose(target, wanted);
}

async function start() {
  const [offered, settings] = await Promise.all([request("languages"), request("frontend/settings")]);
  languages = offered;
  const sources = languages.filter(({ targets }) => targets.length).map(({ code, name }) => new Option(name, code));
  source.replaceChildren(new Option("Detect the language", "auto"), ...sources);
  choose(source, localStorage.getItem("pivotmt-source"));
  offerTargets(localStorage.getItem("pivotmt-target") ?? settings.language.target.code);
  byId("file").accept = settings.supportedFilesFormat.join(",");
  byId("go").disabled = false;
}

const explain = ({ source, target, flags }, segments) => request("api/explain", { source, target, flags, segments });

async function translate(file = null) {
  lastFile = file;
  if (!file && !text.value.trim()) return text.focus();
  const number = ++latestRequest;
  const fields = { source: source.value, target: target.value, details: true };
  const form = new FormData();
  for (const [name, value] of Object.entries({ ...fields, file })) form.append(name, value);
  clear();
  say(file ? `Translating ${file.name}…` : "Translating…");
  try {
    const reply = await (file ? request("translate_file", form) : request("translate", { ...fields, q: text.value }));
    const made = { ...reply, source: reply.detectedLanguage?.language ?? fields.source, target: fields.target };
    const explained = await explain(made, []);
    if (number === latestRequest) show(made, explained, file);
  } catch (error) {
    if (number === latestRequest) say(error.message, true);
  }
}

function clear() {
  for (const id of ["translation", "flags", "paths"]) byId(id).replaceChildren();
  byId("result-actions").hidden = true;
  showPaths(false);
}

function show(made, { from, to, flags }, file) {
  // Flagged segments come first, since a file may have thousands.
  const segments = made.segments.filter((one) => one.sentences.length).sort((a, b) => b.flags.length - a.flags.length);
  result = { ...made, segments };
  const flagged = segments.filter((one) => one.flags.length).length;
  say([
    file && `${file.name} is translated: ${counted(segments.length, "text")}, ${flagged} with warnings.`,
    made.detectedLanguage && `The original seems to be in ${from.name}.`,
    from.id === to.id && "That is the language you asked for, so nothing was changed.",
    !file && made.confidence !== null && `The machine is ${Math.round(100 * made.confidence)}% sure of its translation.`,
  ].filter(Boolean).join(" "));
  Object.assign(byId("translation"), { textContent: made.translatedText ?? "", lang: to.tag, dir: to.dir });
  byId("flags").append(flagList(flags) || "");
  // Behind a proxy, the service may not know the address under which the page sees it.
  Object.assign(byId("download"), { hidden: !file, href: file ? made.translatedFileUrl.replace(/^.*?(?=download_file\/)/, "") : "" });
  Object.assign(byId("copy"), { hidden: Boolean(file) || !navigator.clipboard, textContent: "Copy" });
  byId("show-paths").hidden = !segments.length;
  byId("result-actions").hidden = false;
}

function showPaths(isShown) {
  byId("paths").hidden = !isShown;
  Object.assign(byId("show-paths"), { ariaExpanded: String(isShown), textContent: isShown ? "Hide the paths" : "Show the paths" });
  if (isShown && !byId("paths").children.length) addPaths(0);
}

async function addPaths(start) {
  const own = result;
  const segments = own.segments.slice(start, start + SEGMENTS_AT_ONCE);
  const waiting = element("p", { className: "quiet" }, "Loading…");
  byId("paths").append(waiting);
  const explained = await explain(own, segments).catch((error) => { waiting.textContent = error.message; });
  if (!explained) return;
  const { from, to } = explained;
  const cards = explained.segments.flatMap(({ sentences, flags }) => sentences.map((sentence, place) =>
    element("article", { className: "card" },
      element("div", { className: "paths" },
        inLanguage(from, sentence.source, "h2"), inLanguage(to, sentence.translation, "h2")),
      place === 0 && own.segments.length > 1 && flagList(flags),
      paths(sentence, { from, to }))));
  const left = own.segments.length - start - segments.length;
  const more = element("button", {}, `Show more (${left.toLocaleString("en")} left)`);
  more.onclick = () => {
    more.remove();
    addPaths(start + segments.length);
  };
  waiting.replaceWith(...cards, ...(left ? [more] : []));
}

function languagesChanged() {
  localStorage.setItem("pivotmt-source", source.value);
  localStorage.setItem("pivotmt-target", target.value);
  if (latestRequest) translate(lastFile);
}

source.onchange = () => {
  offerTargets();
  languagesChanged();
};
target.onchange = languagesChanged;
byId("swap").onclick = () => {
  const before = source.value === "auto" ? result?.source : source.value;
  choose(source, target.value);
  offerTargets(before);
  if (byId("translation").textContent) text.value = byId("translation").textContent;
  languagesChanged();
};
byId("form").onsubmit = (event) => {
  event.preventDefault();
  translate();
};
text.onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) translate();
};
byId("copy").onclick = async () => {
  await navigator.clipboard.writeText(result.translatedText);
  byId("copy").textContent = "Copied";
};
byId("show-paths").onclick = () => showPaths(byId("paths").hidden);
byId("choose").onclick = () => byId("file").click();
byId("file").onchange = ({ target: input }) => {
  if (input.files.length) translate(input.files[0]);
  input.value = "";
};
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    const { types, files } = event.dataTransfer;
    if (!types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", name === "dragover");
    if (name !== "drop") return;
    if (files.length === 1) translate(files[0]);
    else say("Drop one file at a time.", true);
  });
}

start().catch((error) => say(error.message, true));

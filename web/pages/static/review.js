// The review page: its list, its filters, saving and undoing, and the keyboard.

import { Card } from "./card.js";
import { byId, counted } from "./elements.js";
import { request } from "./server.js";

const SEARCH_DELAY_MS = 250;
const form = byId("filters");
const filters = form.elements;
let cards = [];
let current = null;
let listing = null;
let latestLoad = 0;
let isBusy = false;
// Every card that was shown, so that a change of filters loses nothing that was typed.
const known = new Map();
const undos = [];

const address = (subject) => `api/review/${encodeURIComponent(subject)}`;
const selected = () => cards.filter((card) => card.isSelected);
const shownIds = () => cards.map((card) => card.segment.id);
const actions = { open, save: (card) => save([card]), changed: showBar };

function say(text, kind = "") {
  Object.assign(byId("status"), { textContent: text, className: kind });
  showBar();
}

function showBar() {
  const count = selected().length;
  Object.assign(byId("approve-selected"), { hidden: !count, textContent: `Approve ${count} selected` });
  Object.assign(byId("select-all"), { checked: count > 0 && count === cards.length, indeterminate: count > 0 && count < cards.length });
  byId("undo").hidden = undos.at(-1)?.subject !== listing?.subject || !undos.length;
  byId("bar").hidden = !count && !undos.length && !byId("status").textContent;
}

function showProgress(progress) {
  const { done, total } = progress[filters.language.value] ?? progress[""];
  const [words, bar] = byId("progress").children;
  words.textContent = `${done.toLocaleString("en")} of ${total.toLocaleString("en")} reviewed`;
  Object.assign(bar, { max: total || 1, value: done });
  byId("progress").hidden = false;
  return done === total;
}

function offer(select, options) {
  const before = select.value;
  select.replaceChildren(...options.map(([value, name]) => new Option(name, value)));
  if (options.some(([value]) => value === before)) select.value = before;
}

function showEmpty(text) {
  Object.assign(byId("empty"), { textContent: text, hidden: !text });
  byId("tools").hidden = !cards.length;
}

async function start() {
  const subjects = await request("api/review");
  if (!subjects.length) {
    return showEmpty("There is nothing to review yet. Texts appear here once pivotmt has translated a file.");
  }
  offer(filters.subject, subjects.map(({ id, name, started, segments }) => [id, started
    ? `${new Date(started).toLocaleString([], { dateStyle: "short", timeStyle: "short" })} · ${name} (${counted(segments, "text")})`
    : `All files of ${name}`]));
  // The address holds these, so that a link can lead a reviewer to their part.
  const wanted = new URLSearchParams(location.search);
  if (subjects.some(({ id }) => id === wanted.get("subject"))) filters.subject.value = wanted.get("subject");
  offer(filters.language, [[wanted.get("language") ?? "", ""]]);
  form.hidden = false;
  await load();
  if (cards.length) go(cards[0], { scrolls: false });
}

async function load(start = 0) {
  const query = new URLSearchParams(new FormData(form));
  const subject = query.get("subject");
  query.delete("subject");
  query.set("start", start);
  const number = ++latestLoad;
  const page = await request(`${address(subject)}?${query}`).catch((error) => ({ error }));
  if (number !== latestLoad) return;
  if (!start) clear();
  if (page.error) return showEmpty(page.error.message);
  listing = { ...page, subject };
  const ids = new Set(shownIds());
  const added = page.segments.filter(({ id }) => !ids.has(id)).map((one) => cardFor(subject, one));
  cards.push(...added);
  byId("segments").append(...added.map((card) => card.element));
  showListing(query);
  // A link may name a language that is not here.
  if (filters.language.value !== (query.get("language") ?? "")) await load();
}

function clear() {
  for (const card of cards) card.isCurrent = card.isSelected = false;
  [cards, current] = [[], null];
  byId("segments").replaceChildren();
  byId("more").hidden = true;
}

// A card with a draft keeps the version that its reviewer saw, so that a conflict is still noticed.
function cardFor(subject, segment) {
  const name = `${subject} ${segment.id}`;
  if ((known.get(name)?.draft ?? null) === null) known.set(name, new Card(segment, actions));
  known.get(name).render();
  return known.get(name);
}

function showListing(query) {
  const { languages, files, flags, more, memory, is_cut, progress } = listing;
  offer(filters.language, [["", "All"], ...languages.map(({ id, name }) => [id, name])]);
  offer(filters.file, [["", "All"], ...files.filter(Boolean).map((file) => [file, file])]);
  offer(filters.flag, [["", "All"], ["any", "Any warning"], ...flags.map(({ id, name }) => [id, name])]);
  Object.assign(byId("more"), { hidden: !more, textContent: `Show more (${more.toLocaleString("en")} left)` });
  const notice = [
    !memory && "You can read here, but not save. Ask whoever started pivotmt to name a memory file, with --memory or in pivotmt.toml.",
    is_cut && `This run is very large, so only its ${counted(progress[""].total, "most doubtful text")} are here.`,
  ].filter(Boolean).join(" ");
  Object.assign(byId("notice"), { textContent: notice, hidden: !notice });
  const isFinished = showProgress(progress) && query.get("show") === "open";
  showEmpty(cards.length ? "" : isFinished ? "✓ Everything here has been reviewed." : "No text matches these filters.");
  showBar();
}

function open(card) {
  if (card === current) return;
  // The card above shrinks, and the one that was clicked must stay under the pointer.
  const top = card.element.getBoundingClientRect().top;
  const before = current;
  current = card;
  for (const one of [before, card].filter(Boolean)) {
    one.isCurrent = one === card;
    one.render();
  }
  scrollBy(0, card.element.getBoundingClientRect().top - top);
}

function go(card, { edits = false, scrolls = true } = {}) {
  open(card);
  card.element.focus({ preventScroll: true });
  if (edits) card.edit();
  if (scrolls) card.element.scrollIntoView({ block: "nearest" });
}

async function goOn({ edits = false, isWanted = () => true } = {}) {
  const next = () => cards.slice(cards.indexOf(current) + 1).find(isWanted);
  if (!next() && listing.more) await load(listing.next);
  if (next()) go(next(), { edits });
}

// One change at a time: a key that is pressed meanwhile would act on a text that nobody has seen.
async function changing(work, failure) {
  if (isBusy) return;
  isBusy = true;
  const editor = current?.editor ?? {};
  editor.readOnly = true;
  try {
    await work();
  } catch (error) {
    say(`${failure} ${error.message}`, "bad");
  } finally {
    editor.readOnly = isBusy = false;
  }
}

function takeNews({ states, progress }, concerned) {
  const byIds = new Map(states.map((state) => [state.id, state]));
  for (const card of cards) {
    const state = byIds.get(card.segment.id);
    const isConcerned = concerned.includes(card);
    // Text that is being worked on, or is selected for approval, stays as its reviewer saw it.
    const isFree = card.draft === null && !card.isSelected && state?.version !== card.segment.version;
    if (!isConcerned && !isFree) continue;
    card.update(state);
    card.render();
  }
  showProgress(progress);
}

const save = (chosen) => changing(async () => {
  const { subject, memory } = listing;
  const edits = document.activeElement === current?.editor;
  const decisions = chosen.map((card) => card.decision);
  say("Saving…");
  const reply = await request(address(subject), { decisions, shown: shownIds() });
  const saved = chosen.filter((card) => reply.saved.includes(card.segment.id));
  const refused = chosen.filter((card) => !saved.includes(card));
  if (saved.length) undos.push({ subject, token: reply.undo });
  for (const card of saved) Object.assign(card, { draft: null, problem: "", isSelected: false, isForThisKey: card.staysHere });
  for (const card of refused) {
    card.isSelected = false;
    card.refuse(reply.refused[card.segment.id]);
  }
  takeNews(reply, chosen);
  const good = saved.length ? `✓ Saved ${counted(saved.length, "text")} in ${memory}.` : "";
  const bad = refused.length ? `${counted(refused.length, "text")} could not be saved.` : "The files follow at the next run.";
  say(`${good} ${bad}`, refused.length ? "bad" : "good");
  if (subject !== listing.subject) return;
  if (refused.length) go(refused[0], { edits });
  else if (saved.includes(current)) await goOn({ edits, isWanted: (card) => filters.show.value !== "open" || card.segment.status === "open" });
}, "Not saved.");

const undo = () => changing(async () => {
  if (byId("undo").hidden) return;
  const { subject, token } = undos.at(-1);
  const reply = await request(`${address(subject)}/undo`, { token, shown: shownIds() }).catch((error) => {
    if (error.isFinal) undos.pop();
    throw error;
  });
  undos.pop();
  const undone = cards.filter((card) => reply.undone.includes(card.segment.id));
  for (const card of undone) card.isForThisKey = null;
  takeNews(reply, undone);
  say(`Undone: ${counted(reply.undone.length, "text")}.`);
  if (undone.length) go(undone[0]);
  else await load();
}, "Not undone.");

function select(chosen, isSelected) {
  for (const card of chosen) {
    card.isSelected = isSelected;
    card.render();
  }
  showBar();
}

const previous = () => go(cards[Math.max(cards.indexOf(current) - 1, 0)]);
const approveSelected = () => selected().length && save(selected());
const PAGE_KEYS = { u: undo, "/": () => filters.search.focus(), "?": () => byId("keys").showModal() };
const LIST_KEYS = { ArrowDown: goOn, j: goOn, ArrowUp: previous, k: previous, A: approveSelected };
const CARD_KEYS = {
  a: () => save([current]),
  e: () => current.edit(),
  x: () => select([current], !current.isSelected),
  ...Object.fromEntries([..."123456789"].map((digit) => [digit, () => current.choices[digit - 1]?.()])),
};

// On an Arabic or a Russian keyboard, a shortcut is the key in the Latin letter's place.
function shortcutOf({ key, code, shiftKey }) {
  const own = /^[ -~]+$/.test(key) && !code.startsWith("Digit") ? key : code.replace(/^Key|^Digit/, "");
  if (key === "/" || key === "?") return key;
  return own.length > 1 ? own : shiftKey ? own.toUpperCase() : own.toLowerCase();
}

function actionFor(event) {
  const { target, key } = event;
  if (target === current?.editor) {
    if (key === "Escape") return () => current.element.focus();
    return key === "Enter" && !event.shiftKey && CARD_KEYS.a;
  }
  if (target === filters.search && ["ArrowDown", "Escape"].includes(key)) return () => cards.length && go(current ?? cards[0]);
  if (event.ctrlKey || event.metaKey || event.altKey || target.closest("select, dialog, [type=search]")) return null;
  if (key === "Enter" && target === current?.element) return current.draft === null ? CARD_KEYS.e : CARD_KEYS.a;
  return { ...PAGE_KEYS, ...(cards.length && LIST_KEYS), ...(current && CARD_KEYS) }[shortcutOf(event)];
}

document.addEventListener("keydown", (event) => {
  // Enter also confirms a word in an input method, which Safari reports only by this code.
  const action = !event.isComposing && event.keyCode !== 229 && actionFor(event);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || action === goOn || action === previous) action();
});

let searchTimer;
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", ({ target }) => {
  if (target === filters.subject) {
    for (const name of ["language", "file", "flag"]) filters[name].value = "";
  }
  history.replaceState(null, "", `?${new URLSearchParams({ subject: filters.subject.value, language: filters.language.value })}`);
  say("");
  clearTimeout(searchTimer);
  searchTimer = setTimeout(() => load(), target === filters.search ? SEARCH_DELAY_MS : 0);
});
byId("select-all").onchange = ({ target }) => select(cards, target.checked);
byId("approve-selected").onclick = approveSelected;
byId("undo").onclick = undo;
byId("more").onclick = () => load(listing.next);
byId("show-keys").onclick = PAGE_KEYS["?"];
addEventListener("beforeunload", (event) => {
  if ([...known.values()].some((card) => card.draft !== null)) event.preventDefault();
});

start().catch((error) => showEmpty(error.message));

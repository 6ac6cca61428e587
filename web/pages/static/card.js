// One segment of a review. Only the current one shows its editor and its details.

import { chip, counted, element, flagList, inLanguage, paths } from "./elements.js";

const STATUS = { approved: "✓ Approved", corrected: "✓ Corrected", "by a person": "✓ From a person" };
// A text area turns every line end into a line feed.
const asTyped = (text) => text.replace(/\r\n?/g, "\n");
// A change of focus would move things between the press and the release of a click.
const keepFocus = (event) => event.preventDefault();
const HAS_FORMS = /\{\s*\w+\s*,\s*(plural|select)/;
const ABOUT_FORMS = "This text has a wording for each case. Change only the wordings in the inner braces, and keep the rest. # stands for the number.";

function occurrences(wordings, text) {
  const longestFirst = wordings.filter(Boolean).sort((a, b) => b.length - a.length);
  const escaped = longestFirst.map((one) => one.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return [...text.matchAll(new RegExp(escaped.join("|"), "g"))];
}

export class Card {
  // `actions` has `open`, `save` and `changed`, which each take the card.
  constructor(segment, actions) {
    this.segment = segment;
    this.actions = actions;
    this.draft = null;
    this.problem = "";
    this.isCurrent = this.isSelected = false;
    this.isForThisKey = null;
    this.element = element("li", { className: "segment card", tabIndex: 0 });
    this.element.addEventListener("focus", () => actions.open(this));
    this.render();
  }

  get text() {
    return this.draft ?? this.segment.text;
  }

  // What someone has reviewed elsewhere is not changed along with this, unless that is asked for.
  get staysHere() {
    const { other_places, can_differ, status } = this.segment;
    return other_places > 0 && can_differ && (this.isForThisKey ?? status !== "open");
  }

  get decision() {
    const { id, version } = this.segment;
    return { id, version, text: this.text, is_for_this_key: this.staysHere };
  }

  update(state) {
    Object.assign(this.segment, state);
    if (this.draft === asTyped(this.segment.text)) this.draft = null;
  }

  edit() {
    this.editor.focus({ preventScroll: true });
    this.editor.setSelectionRange(this.editor.value.length, this.editor.value.length);
  }

  discard() {
    this.draft = null;
    this.problem = "";
    this.render();
    this.element.focus();
  }

  render() {
    const { segment } = this;
    const isEditing = this.editor === document.activeElement;
    const hadFocus = this.element.contains(document.activeElement);
    this.choices = [];
    this.chips = element("span", { className: "chips" });
    const pair = this.isCurrent
      ? [this.original(), this.editing()]
      : [inLanguage(segment.from, segment.source, "p", "original"), inLanguage(segment.to, this.text)];
    this.element.classList.toggle("current", this.isCurrent);
    this.element.replaceChildren(...[
      this.about(),
      element("div", { className: "pair" }, pair),
      !this.isCurrent && this.problemNote(),
      this.isCurrent && this.details(),
    ].filter(Boolean));
    this.showState();
    if (this.isCurrent && isEditing) this.edit();
    else if (this.isCurrent && hadFocus) this.element.focus({ preventScroll: true });
  }

  // The parts that change with each letter that is typed.
  showState() {
    const { status, flags } = this.segment;
    const isEdited = this.draft !== null;
    const chips = status === "open" ? flags.map((flag) => chip("warn", flag.name)) : [chip("good", STATUS[status])];
    this.chips.replaceChildren(...(isEdited ? [chip("info", "Not saved yet")] : chips));
    if (!this.isCurrent) return;
    this.saveButton.firstChild.data = isEdited ? "Save correction" : "Approve";
    this.discardButton.hidden = !isEdited;
  }

  about() {
    const { file, key, to } = this.segment;
    const box = element("input", { type: "checkbox", checked: this.isSelected, ariaLabel: `Select ${key}`, tabIndex: -1 });
    box.onmousedown = keepFocus;
    box.onchange = () => {
      this.isSelected = box.checked;
      this.actions.changed(this);
    };
    const name = /^\d+$/.test(key) ? `line ${key}` : key;
    const place = element("span", { className: "place" },
      element("b", {}, element("bdi", {}, name)), file && [" · ", element("bdi", {}, file)], ` · ${to.name}`);
    return element("div", { className: "about" }, box, place, this.chips);
  }

  original() {
    const { from, source, note, context, count, flags, status } = this.segment;
    const remark = (title, text) => text && element("div", { className: "note" },
      element("small", {}, title), element("p", { className: "text", dir: "auto" }, text));
    return element("div", {},
      element("h3", {}, from.name),
      inLanguage(from, source, "p", "original"),
      remark("Note for translators", note),
      remark("Context", context),
      remark("One form of a plural", count && `Word it as when ${count}.`),
      remark("Several forms", HAS_FORMS.test(source) && ABOUT_FORMS),
      status === "open" && flagList(flags));
  }

  editing() {
    const { to, confidence, status } = this.segment;
    this.editor = element("textarea", { value: this.text, lang: to.tag, dir: to.dir, ariaLabel: "Translation", enterKeyHint: "done" });
    this.editor.oninput = () => this.take(this.editor.value);
    this.saveButton = element("button", { className: "primary" }, "Approve",
      element("kbd", { className: "in-list" }, "A"), element("kbd", { className: "in-editor" }, "Enter"));
    // The second half of a double click would approve the next text, which has moved here.
    this.saveButton.onclick = (event) => event.detail < 2 && this.actions.save(this);
    this.saveButton.onmousedown = keepFocus;
    this.discardButton = element("button", { onclick: () => this.discard() }, "Discard my changes");
    const isRated = status === "open" && confidence !== null;
    return element("div", {},
      element("h3", {}, to.name + (isRated ? ` · the machine is ${Math.round(100 * confidence)}% sure` : "")),
      this.editor,
      this.problemNote(),
      this.otherPlaces(),
      element("div", { className: "actions" }, this.saveButton, this.discardButton));
  }

  problemNote() {
    const { to, text } = this.segment;
    return this.problem && element("div", { className: "problem", role: "alert" },
      this.problem, this.showsTheirs && inLanguage(to, text, "p", "theirs"));
  }

  otherPlaces() {
    const { other_places, can_differ } = this.segment;
    if (other_places === 0) return null;
    const where = `the ${other_places === 1 ? "other place" : counted(other_places, "other place")} with the same original`;
    if (!can_differ) return element("small", {}, `This also goes for ${where}.`);
    const box = element("input", { type: "checkbox", checked: !this.staysHere });
    box.onchange = () => { this.isForThisKey = !box.checked; };
    return element("label", { className: "tick" }, box, `Also use it in ${where}`);
  }

  details() {
    const { from, to } = this.segment;
    const sentences = this.segment.sentences.filter((one) => one.pivots.length || one.candidates.length > 1);
    const chooseIn = (sentence) => (candidate) => {
      const number = this.choices.push(() => this.choose(sentence, candidate));
      return { onclick: this.choices.at(-1), shortcut: number <= 9 && String(number) };
    };
    const isNamed = this.segment.sentences.length > 1;
    return sentences.length > 0 && element("div", { className: "details" },
      sentences.map((sentence) => paths(sentence, { from, to, isNamed, choose: chooseIn(sentence) })));
  }

  // A candidate is for one sentence, so in a longer text it replaces only that sentence.
  choose(sentence, candidate) {
    const text = this.editor.value;
    const isWhole = sentence.source.trim() === this.segment.source.trim();
    const place = isWhole ? [0, text.length] : this.placeOf(sentence, text);
    this.showsTheirs = false;
    this.problem = place ? "" : "It is unclear where this suggestion belongs. Type it into its place.";
    if (place) this.take(text.slice(0, place[0]) + candidate.marked + text.slice(place[1]));
    this.render();
    this.edit();
  }

  // Where the text holds the sentence, in any of its wordings. Several forms of a plural may be alike.
  placeOf(sentence, text) {
    const twins = this.segment.sentences.filter((one) => one.marked === sentence.marked);
    const all = twins.flatMap((one) => [one, ...one.candidates]).map((one) => one.marked);
    // Another wording may happen to occur elsewhere too, and then only the machine's is looked for.
    const places = [all, [sentence.marked]].map((wordings) => occurrences(wordings, text));
    const found = places.find((some) => some.length === twins.length)?.[twins.indexOf(sentence)];
    return found && [found.index, found.index + found[0].length];
  }

  take(text) {
    this.draft = text === asTyped(this.segment.text) ? null : text;
    this.showState();
  }

  refuse({ reason, is_conflict }) {
    this.showsTheirs = is_conflict && this.draft !== null;
    const advice = this.showsTheirs ? "Save again to replace their text, which is:" : "You now see their text.";
    this.problem = `Not saved. ${reason} ${is_conflict ? advice : ""}`;
  }
}

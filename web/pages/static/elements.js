// What both pages show. Text goes into the page only as text nodes, so it is never read as HTML.

export const byId = (id) => document.getElementById(id);

// Children that are false, null or empty are left out.
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

export function inLanguage(language, text, tag = "p", className = "") {
  return element(tag, { className: `text ${className}`, lang: language.tag, dir: language.dir }, text);
}

export const chip = (kind, text) => element("span", { className: `chip ${kind}` }, text);

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function flagList(flags) {
  const items = flags.map((flag) => element("li", {}, element("b", {}, `${flag.name}. `), flag.meaning));
  return items.length > 0 && element("ul", { className: "flags" }, items);
}

// `choose` gives the action and the shortcut of a candidate. Without it, candidates are only shown.
export function paths(sentence, { from, to, isNamed, choose }) {
  const pivots = sentence.pivots.map(({ language, text }) =>
    element("div", { className: "pivot" }, element("h3", {}, `On the way, in ${language.name}`), inLanguage(language, text)));
  const reason = element("p", { className: "reason" }, sentence.reason);
  // A warning that every candidate has does not help to choose among them.
  const isTelling = ({ id }) => !sentence.candidates.every((one) => one.flags.some((flag) => flag.id === id));
  const candidates = sentence.candidates.map((candidate) => {
    const { onclick, shortcut } = choose?.(candidate) ?? {};
    const hasScore = !choose && candidate.score !== null;
    return element("li", {}, element(choose ? "button" : "div", { className: "candidate", onclick },
      inLanguage(to, candidate.text, "span"),
      element("small", {},
        shortcut && element("kbd", {}, shortcut),
        candidate.paths.join(", ") + (hasScore ? ` · score ${candidate.score.toFixed(2)}` : ""),
        candidate.is_chosen && chip("info", choose ? "The machine’s choice" : "Chosen"),
        candidate.flags.filter(isTelling).map((flag) => chip("warn", flag.name)))),
    candidate.is_chosen && reason);
  });
  return element("div", { className: "paths" },
    isNamed && element("div", { className: "sentence" },
      inLanguage(from, sentence.source), sentence.count && element("small", {}, `As when ${sentence.count}`)),
    element("div", {}, pivots),
    element("div", {},
      candidates.length > 0 && [
        element("h3", {}, choose ? "Suggestions: pick one to use it" : "Candidates"),
        element("ul", {}, candidates),
      ],
      !reason.parentNode && reason));
}

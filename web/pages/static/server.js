// Requests to the service. They carry its key, which the printed address holds after `#key=`.

import { element } from "./elements.js";

const STORED = "pivotmt-key";
let asking = null;

function takeKeyFromAddress() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (key) {
    localStorage.setItem(STORED, key);
    history.replaceState(null, "", location.pathname + location.search);
  }
}
takeKeyFromAddress();
addEventListener("hashchange", takeKeyFromAddress);

// A restart makes a new key. Asking for it in place keeps what the user has typed.
function askForKey(wasWrong) {
  const field = element("input", { type: "password", required: true, autocomplete: "off" });
  const form = element("form", { method: "dialog" },
    element("h2", {}, "This page needs a key"),
    element("p", {}, "Whoever started pivotmt has it. You can also paste the whole link that they sent you."),
    wasWrong && element("p", { className: "problem" }, "The last key does not work, or no longer does."),
    element("label", {}, "Key", field),
    element("button", { className: "primary" }, "Continue"));
  const dialog = element("dialog", {}, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    const typed = field.value.trim();
    const key = new URLSearchParams(typed.split("#")[1]).get("key") ?? typed;
    // No header can hold other characters, and no key has them.
    if (key) localStorage.setItem(STORED, key.replace(/[^ -~]/g, "?"));
    dialog.remove();
    resolve();
  }));
}

// With a `body`, which is an object or a form, it is a POST. An error has a sentence for the user.
export async function request(path, body) {
  const key = localStorage.getItem(STORED);
  const options = { headers: key ? { Authorization: `Bearer ${key}` } : {} };
  if (body instanceof FormData) {
    Object.assign(options, { method: "POST", body });
  } else if (body) {
    Object.assign(options, { method: "POST", body: JSON.stringify(body) });
    options.headers["Content-Type"] = "application/json";
  }
  const response = await fetch(path, options).catch(() => {
    throw new Error("pivotmt does not answer. Check that it is running, and try again.");
  });
  if (response.status === 403) {
    await (asking ??= askForKey(Boolean(key)).finally(() => { asking = null; }));
    return request(path, body);
  }
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  const error = new Error(reply?.error ?? "Something went wrong. Try again.");
  throw Object.assign(error, { isFinal: response.status === 400 });
}

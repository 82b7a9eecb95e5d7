// Every button but Stop, and the questions that they ask.
//
// A tap often changes what lies under the finger. So all of them rest while a request is out, and for a moment after
// a tap, an answer or a change of label. A double tap is then one action.

import { element, write } from "./dom.js";

const REST = 700; // ms; longer than a double tap by a hand that shakes

const actions = new WeakMap();
let requests = 0;
let resting = null;
let dismiss = null;
let subject = null; // the mode in which the daemon asked the open question

// A button with no action is off. It stays in the focus order, so that a keyboard or switch does not lose its place.
export function offer(target, label, action) {
  const button = typeof target === "string" ? element(target) : target;
  if (actions.has(button) && label !== button.textContent) rest();
  write(button, label);
  actions.set(button, action);
  button.classList.toggle("off", !action);
  mark(button);
  button.onclick = (event) => {
    event.preventDefault();
    if (!isReady(button)) return;
    rest();
    actions.get(button)();
  };
}

// Resolves to the text that was typed, or true; to null if it is declined. Without `yes` it only tells.
export function ask(question, yes, text, mode) {
  withdraw();
  subject = mode;
  const [form, field, before] = [element("question"), element("answer"), document.activeElement];
  return new Promise((resolve) => {
    dismiss = (answer) => {
      dismiss = null;
      const focused = form.contains(document.activeElement);
      form.hidden = true;
      if (focused) before?.focus({ preventScroll: true });
      resolve(answer);
    };
    write("asked", question);
    field.hidden = text === undefined;
    field.value = text ?? "";
    element("yes").hidden = !yes;
    offer("yes", yes ?? "", () => dismiss(field.hidden || field.value));
    offer("no", yes ? "Cancel" : "OK", withdraw);
    form.hidden = false;
    (field.hidden ? element("no") : field).focus();
  });
}

export function withdraw() {
  dismiss?.(null);
}

// A question is about one mode, which the page may learn of only after the question has come.
export function modeChanged(mode) {
  if (mode !== subject) withdraw();
}

// Posts to the daemon, which may want a word first. Gives its answer, or null if it was refused or declined.
export async function post(link, path, content, verb) {
  requests += 1;
  const { status, body } = await link.request(path, content, 25_000);
  requests -= 1;
  rest();
  if (status === 200) return body;
  if (body.confirm && (await ask(body.confirm, verb ?? "Go on", undefined, body.mode))) return post(link, `${path}?confirmed`, content);
  if (body.error && status !== 401) ask(body.error.charAt(0).toUpperCase() + body.error.slice(1));
  return null;
}

// Turns every button within `parent` off.
export function disable(parent) {
  for (const button of parent.querySelectorAll("button")) if (actions.has(button)) offer(button, button.textContent, null);
}

const isReady = (button) => Boolean(actions.get(button)) && !requests && !resting;

function mark(button) {
  const disabled = String(!isReady(button));
  if (button.getAttribute("aria-disabled") !== disabled) button.setAttribute("aria-disabled", disabled);
}

function rest() {
  const markAll = () => document.querySelectorAll("button[aria-disabled]").forEach(mark);
  clearTimeout(resting);
  resting = setTimeout(() => {
    resting = null;
    markAll();
  }, REST);
  markAll();
}

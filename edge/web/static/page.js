// Joins the link to the document. All text from the daemon goes in as text, never as markup.

import { Link } from "./link.js";
import { decode, draw } from "./picture.js";
import { Practice } from "./practice.js";
import * as words from "./words.js";

const SETTLE = 600; // ms that words must last before a screen reader says them
const TRAVEL = 100; // of the joystick's dot, in the pad's units

const element = (id) => document.getElementById(id);
let status = null; // null without a connection
let practice = null;
let outcome = null;
let stopping = false;
let speech;
let memory = {}; // of the password, for as long as the tab is open
try {
  memory = sessionStorage;
} catch {
  // A browser that blocks cookies blocks this too, and then a reload asks again.
}

function write(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

function list(id, rows) {
  const parent = element(id);
  while (parent.children.length > 2 * rows.length) parent.lastChild.remove();
  rows.flat().forEach((text, index) => {
    const cell = parent.children[index] ?? parent.appendChild(document.createElement(index % 2 ? "dd" : "dt"));
    if (cell.textContent !== text) cell.textContent = text;
  });
}

function tell(headline, advice, held) {
  if (headline !== element("headline").textContent || advice !== element("advice").textContent) {
    clearTimeout(speech);
    speech = setTimeout(() => write("spoken", `${headline}. ${advice}`), status ? SETTLE : 0);
  }
  write("headline", headline);
  write("advice", advice);
  element("held").hidden = held === undefined;
  element("held").value = held ?? 0;
}

function place(id, point) {
  element(id).setAttribute("visibility", point ? "visible" : "hidden");
  if (point) element(id).setAttribute("transform", `translate(${TRAVEL * point.x} ${-TRAVEL * point.y})`);
}

// A button that is off stays in the focus order, so that a keyboard or switch does not lose its place.
function offer(id, label, command) {
  write(id, label);
  element(id).setAttribute("aria-disabled", !command);
  element(id).onclick = () => command && link.send(command);
}

function enter(mode, label) {
  document.body.dataset.mode = mode;
  write("mode", label);
  element("login").hidden = mode !== "login";
  element("live").hidden = mode === "login";
}

function blank(text) {
  element("picture").width = 1;
  element("picture").hidden = true;
  element("blank").hidden = false;
  write("blank", text);
}

function stop() {
  link.send("disarm");
  stopping = true;
  if (!status) warnOfStop();
}

function warnOfStop() {
  write("stopping", "Stop has not been confirmed. Use the chair's own stop.");
}

function play({ sample, steering }) {
  if (steering.mode !== "practice") practice = null;
  else if (!practice) {
    practice = new Practice();
    write("result", "");
  } else if (practice.target) {
    practice.step(sample.valid ? steering.stick : null, performance.now() / 1000);
    if (!practice.target) {
      write("result", practice.summary);
      link.send("disarm");
    }
  }
  place("target", practice?.target);
  if (practice) element("target").setAttribute("r", TRAVEL * practice.radius);
}

function show({ status: latest, preview }) {
  status = latest;
  const { sample, steering, recording } = status;
  const { mode } = steering;
  const stuck = words.isStuck(status);
  if (document.body.dataset.mode === "login") queueMicrotask(() => element("stop").focus());
  memory.password = link.password;
  element("password").value = "";
  enter(stuck ? "stuck" : mode, stuck ? "Not responding" : words.MODES[mode]);
  write("name", status.name === "default" ? "" : status.name);

  if (stopping && stuck) warnOfStop();
  else if (stopping && (mode === "disarmed" || mode === "uncalibrated")) {
    stopping = false;
    write("stopping", "");
    write("result", "Stopped.");
    outcome = steering.outcome?.message;
  } else if (mode === "driving") write("result", "");

  if (preview) {
    draw(element("picture"), preview, status.mirrored);
    element("picture").hidden = false;
    element("blank").hidden = true;
  } else blank("No picture");

  play(status);
  const seen = sample?.valid && !stuck;
  if (seen && practice?.target) tell(practice.target.name, `${practice.title}. Hold the dot in the ring. Nothing is driven.`, practice.held);
  else tell(...words.describe(status, preview?.hints ?? []), steering.progress?.held);
  place("dot", !stuck && steering.stick);
  write("stick", stuck ? "Joystick" : `Joystick: ${words.direction(steering.stick)}`);

  if (steering.outcome?.message !== outcome) {
    outcome = steering.outcome?.message;
    write("result", !outcome ? "" : steering.outcome.accepted ? outcome : `Not calibrated. ${outcome}`);
  }
  if (mode === "calibrating") offer("calibrate", "Cancel calibration", "disarm");
  else offer("calibrate", "Calibrate", "calibrate");
  if (mode === "practice") offer("practice", "End practice", "disarm");
  else offer("practice", "Practice", mode !== "uncalibrated" && mode !== "calibrating" && "practice");
  if (recording && !recording.ended) offer("record", "End recording", "end recording");
  else offer("record", "Record", "record");
  write("recording", recording ? words.recording(recording) : "");
  list("health", words.health(status));
  list("stops", words.stops(status));
}

function lost() {
  status = null;
  if (document.body.dataset.mode === "login") {
    if (link.socket === null && link.password) write("refusal", "skintrack cannot be reached. Trying again.");
    return;
  }
  const label = document.hidden ? "Out of view" : "No connection";
  enter("lost", label);
  blank(label);
  if (document.hidden) tell("Connecting", "");
  else tell("Connection lost", "The chair may still be armed, and Stop may not reach it. Trying again.");
  place("dot", null);
  place("target", null);
  write("stick", "Joystick");
  for (const id of ["calibrate", "practice", "record"]) offer(id, element(id).textContent, null);
  write("recording", "");
  list("health", [["Unknown", "without a connection"]]);
  list("stops", [["Unknown", "without a connection"]]);
  if (stopping) warnOfStop();
}

function refused(wait) {
  status = null;
  delete memory.password;
  blank("No picture");
  enter("login", "Locked");
  const wrong = link.password ? "That password was not accepted." : "";
  write("refusal", wait ? `${wrong} Wait ${wait} s before the next try.`.trim() : wrong);
  element("password").focus();
  element("password").select();
}

const link = new Link({
  opened: () => stopping && link.send("disarm"),
  prepare: async ({ preview }) => preview && (preview.bitmap = await decode(preview)),
  show,
  lost,
  refused,
});

// Stop acts as the finger lands: a hand that shakes may slide off before it lifts.
element("stop").addEventListener("pointerdown", stop);
element("stop").addEventListener("click", stop);
document.addEventListener("keydown", (event) => event.key === "Escape" && !element("live").hidden && stop());
element("reveal").onchange = (event) => (element("password").type = event.target.checked ? "text" : "password");
document.querySelector("form").onsubmit = (event) => {
  event.preventDefault();
  write("refusal", "");
  link.open(element("password").value);
};
link.open(memory.password ?? "");

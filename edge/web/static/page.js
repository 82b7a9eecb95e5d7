// Joins the link to the document. Each update replaces all that is shown, and without one nothing is claimed.

import { disable, modeChanged, offer, withdraw } from "./buttons.js";
import { element, write } from "./dom.js";
import { Link } from "./link.js";
import { offerLogin } from "./login.js";
import { drawPad } from "./pad.js";
import { decode, draw } from "./picture.js";
import { Setup } from "./setup.js";
import * as words from "./words.js";

const SETTLE = 600; // ms that words must last before a screen reader says them
const CONFIRM = 500; // ms within which a Stop is confirmed on a sound link
const UNCONFIRMED = "Stop has not been confirmed. Use the chair's own stop.";

const body = document.body;
let faults = []; // the daemon's warnings
let overdue = true; // whether a Stop that is out has had its time. One from before a reload has.
let speech;

function enter(mode, label) {
  if (mode !== body.dataset.mode) modeChanged(mode);
  body.dataset.mode = mode;
  body.classList.toggle("seated", mode === "calibrating" || mode === "practice");
  write("mode", label);
  element("login").hidden = mode !== "login";
  element("live").hidden = mode === "login";
}

function tell(headline, advice, note = "") {
  if (headline !== element("headline").textContent || advice !== element("advice").textContent) {
    clearTimeout(speech);
    speech = setTimeout(() => write("spoken", `${headline}. ${advice}`), SETTLE);
  }
  write("headline", headline);
  write("advice", advice);
  write("note", note);
}

function warn() {
  const unsent = link.stopping && overdue ? [UNCONFIRMED] : [];
  write("warnings", [...unsent, ...faults].join("\n"));
  write("unsent", link.stopping ? `${UNCONFIRMED} It will be sent once you log in.` : "");
}

function blank(text) {
  element("picture").width = 1;
  element("picture").hidden = true;
  element("blank").hidden = false;
  write("blank", text);
}

function openSetup(open) {
  body.classList.toggle("setting-up", open);
  element("menu").setAttribute("aria-expanded", open);
  write("menu", open ? "Back" : "Set up");
}

function stop() {
  if (!link.stopping) {
    overdue = false;
    setTimeout(() => {
      overdue = true;
      warn();
    }, CONFIRM);
  }
  link.stop();
  withdraw();
}

function offerActions({ steering: { mode }, recording, upright_turn }, next) {
  const command = (name, verb) => () => setup.command(name, verb);
  // Whoever is to follow prompts or targets needs the whole stage.
  const exercise = (name, verb) => async () => (await setup.command(name, verb)) && openSetup(false);
  if (mode === "calibrating") offer("calibrate", "Cancel", command("disarm"));
  else offer("calibrate", "Calibrate", exercise("calibrate", "Calibrate"));
  element("calibrate").classList.toggle("next", next === "calibrate");
  if (mode === "practice") offer("practice", "End practice", command("disarm"));
  else offer("practice", "Practice", mode !== "uncalibrated" && mode !== "calibrating" && exercise("practice", "Practise"));
  if (recording && !recording.ended) offer("record", "End recording", command("end recording"));
  else offer("record", "Record", command("record", "Record"));

  element("next").hidden = !(next === "neutral" || (next === "turn" && upright_turn));
  if (next === "turn") offer("next", "Turn upright", () => setup.turn(upright_turn));
  if (next === "neutral") offer("next", "Set neutral", exercise("neutral", "Set neutral"));
}

function show({ status, stuck, advice, note, warnings, preview }) {
  const { steering, recording, profiles } = status;
  if (body.dataset.mode === "login") queueMicrotask(() => element("stop").focus());
  if (steering.mode === "calibrating" && body.dataset.mode !== "calibrating") openSetup(false);
  enter(stuck ? "stuck" : steering.mode, stuck ? "Not responding" : words.MODES[steering.mode]);
  write("name", [status.name, profiles.active].filter((name) => name !== "default").join(", "));
  write("recording", !recording ? "" : !recording.ended ? `Recording ${words.megabytes(recording.size)}` : recording.failed ? "Recording failed" : "");
  faults = warnings;
  warn();
  if (preview) {
    draw(element("picture"), preview, status.mirrored);
    element("picture").hidden = false;
    element("blank").hidden = true;
  } else blank("No picture");
  drawPad(stuck ? null : status);
  tell(advice.headline, advice.detail, stuck ? "" : note);
  offerActions(status, advice.action);
  setup.show(status);
  offerLogOut();
}

function offerLogOut() {
  element("logout").hidden = !link.guarded;
  offer("logout", "Log out", () => link.logOut());
}

function forget(label) {
  blank(label);
  drawPad(null);
  for (const id of ["name", "recording", "slow"]) write(id, "");
  faults = [];
  warn();
  element("next").hidden = true;
  disable(element("actions"));
  setup.clear();
  offerLogOut();
}

function lost() {
  if (body.dataset.mode === "login") return;
  const label = document.hidden ? "Out of view" : "No connection";
  enter("lost", label);
  forget(label);
  if (document.hidden) tell("Connecting", "");
  else tell("Connection lost", "The chair may be armed, and Stop may not reach it. Move closer to the Wi-Fi.");
}

function locked() {
  enter("login", "Locked");
  forget("No picture");
  tell("Connecting", "");
  openSetup(false);
  element("password").focus();
}

const link = new Link({
  prepare: async ({ preview }) => preview && (preview.bitmap = await decode(preview)),
  show,
  slow: (isSlow) => write("slow", isSlow && body.dataset.mode in words.MODES ? "Slow link" : ""),
  lost,
  locked,
  stopping: warn,
});
const setup = new Setup(link);

// Stop acts as the finger lands: a hand that shakes may slide off before it lifts.
element("stop").addEventListener("pointerdown", stop);
element("stop").addEventListener("click", stop);
document.addEventListener("keydown", (event) => event.key === "Escape" && !element("live").hidden && stop());
element("menu").onclick = (event) => event.detail < 2 && openSetup(!body.classList.contains("setting-up"));
element("question").addEventListener("submit", (event) => event.preventDefault());
offerLogin(link);
warn();
link.start();

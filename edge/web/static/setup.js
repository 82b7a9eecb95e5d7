// The set-up: profiles, the feel, the picture's rotation, recordings, stops and health.

import { ask, disable, offer, post } from "./buttons.js";
import { element, list, write } from "./dom.js";
import * as words from "./words.js";

const LIST_EVERY = 1000; // ms between looks at the recordings, while they are on show
const SLIDERS = ["speed", "turn_speed", "curve", "ramp"];

export class Setup {
  editing = new Set(); // the fields that a finger or a request holds, which an update must not move
  saving = Promise.resolve();
  recordings = null;
  listed = -Infinity;

  constructor(link) {
    this.link = link;
    for (const id of SLIDERS) {
      const slider = element(id);
      slider.oninput = () => {
        this.editing.add(id);
        label(slider, slider.valueAsNumber);
      };
      slider.onchange = () => this.set(id, { feel: { [id]: slider.valueAsNumber } });
      // One that is dragged back to where it began has no change to report.
      slider.onpointerup = slider.onpointercancel = slider.onblur = () => this.release(id);
    }
    element("signal").onchange = () => this.set("signal", { signal: element("signal").value });
  }

  command(command, verb) {
    return post(this.link, "command", { command }, verb);
  }

  change(change, verb) {
    return post(this.link, "change", change, verb);
  }

  turn(degrees) {
    return this.change({ edit: "turn", rotation: (this.status.rotation + degrees + 360) % 360 }, "Turn");
  }

  // One at a time, so that the last value is the one that stays.
  set(id, fields) {
    const name = this.status?.profiles.active;
    this.editing.add(id);
    this.saving = this.saving.then(() => name && this.change({ edit: "set", name, ...fields }));
    this.release(id);
  }

  async release(id) {
    await new Promise((wake) => setTimeout(wake));
    const saving = this.saving;
    await saving;
    // An update that was made before the change may still be on its way.
    setTimeout(() => saving === this.saving && this.editing.delete(id), 300);
  }

  show(status) {
    this.status = status;
    const { profiles, steering, mirrored } = status;
    const active = profiles.profiles.find((profile) => profile.name === profiles.active);
    const free = !["driving", "paused", "calibrating"].includes(steering.mode);
    const calibrated = steering.mode !== "uncalibrated" && steering.mode !== "calibrating";

    fill("profiles", profiles.profiles.map((profile) => this.profileItem(profile, profile === active, free)));
    offer("add", "Add a profile", free && (() => this.name("Name the new profile.", "Add", "", (name) => ({ edit: "add", name }))));
    offer("try", "Try the feel and the pause", calibrated && (() => this.command("free practice", "Try")));
    for (const id of [...SLIDERS, "signal"]) {
      element(id).disabled = !free;
      if (this.editing.has(id)) continue;
      const value = active.feel[id] ?? active.signal;
      if (element(id).value !== String(value)) element(id).value = value;
      if (id !== "signal") label(element(id), value);
    }

    // The page draws a mirror, in which a clockwise turn of an unmirrored frame looks anticlockwise.
    offer("clockwise", "Turn right", free && (() => this.turn(mirrored ? 90 : -90)));
    offer("anticlockwise", "Turn left", free && (() => this.turn(mirrored ? -90 : 90)));
    offer("neutral", "Set neutral", calibrated && (() => this.command("neutral", "Set neutral")));
    write("rotation", `The rotation is ${status.rotation}°.`);

    this.listRecordings();
    write("ended", words.recordings(status.recording, this.recordings));
    fill("recordings", (this.recordings ?? []).map((recording) => this.recordingItem(recording, free)));
    list("stops", words.stops(status));
    list("health", words.health(status));
  }

  // Nothing is known without a connection.
  clear() {
    this.status = this.recordings = null;
    this.editing.clear();
    disable(element("setup"));
    for (const id of [...SLIDERS, "signal"]) element(id).disabled = true;
    for (const id of SLIDERS) write(element(id).labels[0].lastChild, "");
    for (const id of ["profiles", "recordings"]) fill(id, []);
    for (const id of ["rotation", "ended"]) write(id, "");
    for (const id of ["stops", "health"]) list(id, [["Unknown", "without a connection"]]);
  }

  profileItem(profile, inUse, free) {
    const { name } = profile;
    const buttons = {
      Use: !inUse && (() => this.change({ edit: "use", name })),
      Rename: () => this.name(`Rename “${name}”.`, "Rename", name, (new_name) => ({ edit: "rename", name, new_name })),
      Copy: () => this.name(`Name the copy of “${name}”.`, "Copy", "", (copy) => ({ edit: "add", name: copy, copy: name })),
      Restore: profile.previous && (() => this.confirm(`Go back to the calibration ${words.when(profile.previous.date)}?`, "Restore", { edit: "restore", name })),
      Delete: !inUse && (() => this.confirm(`Delete “${name}” and its calibration?`, "Delete", { edit: "delete", name })),
    };
    return { key: name, title: inUse ? `${name} (in use)` : name, text: words.profile(profile), buttons, free };
  }

  recordingItem({ name, size, date }, free) {
    const buttons = {
      Download: async () => {
        const ticket = await post(this.link, "ticket", { name });
        if (ticket) Object.assign(document.createElement("a"), { href: ticket.url, download: name }).click();
      },
      Delete: () => this.confirm(`Delete ${name}?`, "Delete", { edit: "delete recording", name }),
    };
    return { key: name, title: name, text: `${words.megabytes(size)}, ${words.when(date)}`, buttons, free };
  }

  async name(question, verb, text, edit) {
    const name = await ask(question, verb, text);
    if (name !== null) await this.change(edit(name));
  }

  async confirm(question, verb, change) {
    if (await ask(question, verb)) await this.change(change);
    this.listed = Math.min(this.listed, 0);
  }

  async listRecordings() {
    if (!element("shelf").open || !element("shelf").offsetParent) this.recordings = null;
    else if (!this.listing && performance.now() - this.listed > LIST_EVERY) {
      this.listing = true;
      const { status, body } = await this.link.request("recordings");
      this.recordings = status === 200 && this.status ? body : null;
      this.listed = performance.now();
      this.listing = false;
    }
  }
}

function label(slider, value) {
  const text = slider.id === "ramp" ? `${value.toFixed(1)} s` : `${Math.round(100 * value)}%`;
  write(slider.labels[0].lastChild, text);
  slider.setAttribute("aria-valuetext", text);
}

// Brings a list up to date. An item keeps its elements, and so the focus, for as long as its key is there.
function fill(id, items) {
  const parent = element(id);
  const keys = new Set(items.map(({ key }) => key));
  for (const row of [...parent.children]) if (!keys.has(row.key)) row.remove();
  items.forEach(({ key, title, text, buttons, free }, index) => {
    if (parent.children[index]?.key !== key) {
      const row = [...parent.children].find((each) => each.key === key) ?? element("item").content.firstChild.cloneNode(true);
      parent.insertBefore(Object.assign(row, { key }), parent.children[index] ?? null);
    }
    const [heading, paragraph, bar] = parent.children[index].children;
    write(heading, title);
    write(paragraph, text);
    Object.entries(buttons).forEach(([verb, action], place) => {
      const button = bar.children[place] ?? bar.appendChild(document.createElement("button"));
      button.hidden = !action;
      button.ariaLabel = `${verb} ${key}`;
      offer(button, verb, free && action);
    });
  });
}

// The daemon's state in plain words.

const STUCK = 1; // seconds without a sample

export const MODES = {
  uncalibrated: "Not calibrated",
  disarmed: "Disarmed",
  paused: "Paused",
  driving: "Armed",
  practice: "Practice",
  calibrating: "Calibrating",
};

const REASONS = {
  "no face": ["No face in view", "Aim the camera so that the face is in the middle of the picture."],
  covered: ["The face is covered", "Move whatever is in front of it."],
  "too dark": ["Too dark", "Put on a light in front of the face."],
  overexposed: ["Too bright", "Move out of direct sun, or turn the lamp away."],
  "no colour": ["No colour in the picture", "Use white light, and a camera with an infrared filter."],
  "no skin": ["No skin in view", "Aim the camera at the user, in white light."],
  "no frame": ["No picture from the camera", "Check its cable."],
  frozen: ["The picture is frozen", "Check the camera's cable."],
};

const HINTS = {
  backlit: "Backlit: turn away from the window or lamp behind.",
  "cut off": "The face is cut off: aim at it, or move the camera back.",
  "too far": "Too far away: bring the camera closer.",
};

const STEPS = ["neutral", "left", "right", "up", "down"];

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1) + (/[.!?]$/.test(text) ? "" : ".");

export const isStuck = (status) => status.age > STUCK;

// A headline and advice.
export function describe(status, hints) {
  const { sample, steering, fault } = status;
  const aiming = hints.map((hint) => HINTS[hint]).join(" ");
  if (isStuck(status)) return ["skintrack is not responding", "It has stopped making samples. Do not drive."];
  if (!sample) return ["Starting", ""];
  if (sample.valid && steering.progress) {
    return [`Step ${STEPS.indexOf(steering.progress.step) + 1} of ${steering.progress.steps}`, steering.progress.prompt];
  }
  if (sample.valid) return ["Following the face", `${steering.advice || "The head is steering."} ${aiming}`.trim()];
  if (sample.state === "lost" && sample.reason === "no face") {
    return ["The face was lost", aiming || "Come back to where you sat, and face the camera."];
  }
  const [headline, advice] = REASONS[sample.reason] ?? [sentence(sample.reason), ""];
  return [headline, fault ? sentence(fault) : aiming || advice];
}

export function direction({ x, y }) {
  const part = (value, below, above) => value && `${value < 0 ? below : above} ${Math.ceil(10 * Math.abs(value)) * 10}%`;
  return [part(y, "back", "forward"), part(x, "left", "right")].filter(Boolean).join(", ") || "centred";
}

// The rest give rows of a term and its value.

export function health({ fps, latency_ms, worst_latency_ms, outputs }) {
  const rows = Object.entries(outputs).map(([name, fault]) => [name, fault ? `Fault: ${fault}` : "Working"]);
  return [
    ["Frame rate", `${fps.toFixed(0)} a second`],
    ["Capture to output", `${latency_ms.toFixed(1)} ms, worst ${Math.ceil(worst_latency_ms)}`],
    ...(rows.length ? rows : [["Outputs", "None set up"]]),
  ];
}

// A Pi with no network does not know the time of day, so stops are given by their age.
export function stops({ stops, sample }) {
  const ago = (seconds) =>
    seconds < 60 ? `${Math.max(0, Math.floor(seconds))} s` : seconds < 3600 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
  const rows = stops.map((stop) => [
    `${ago(sample.time - stop.time)} ago`,
    `${{ disarmed: "Disarmed", paused: "Paused", driving: "Interrupted" }[stop.mode]}: ${stop.reason}`,
  ]);
  return rows.length ? rows : [["None", "since skintrack started"]];
}

export function recording({ path, size, ended }) {
  const megabytes = `${(size / 1e6).toFixed(0)} MB`;
  return ended ? `Recording ended (${ended}): ${megabytes} in ${path}` : `Recording: ${megabytes} so far.`;
}

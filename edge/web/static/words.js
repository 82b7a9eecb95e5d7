// The daemon's figures in plain words. The advice comes from the daemon, ready made.

export const MODES = {
  uncalibrated: "Not calibrated",
  disarmed: "Disarmed",
  paused: "Paused",
  driving: "Armed",
  practice: "Practice",
  calibrating: "Calibrating",
};

const DATES = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const when = (date) => (date ? `from ${DATES.format(1000 * date)}` : "of unknown date");

export const megabytes = (size) => `${(size / 1e6).toFixed(size < 1e7 ? 1 : 0)} MB`;

export function direction({ x, y }) {
  const part = (value, below, above) => value && `${value < 0 ? below : above} ${Math.ceil(10 * Math.abs(value)) * 10}%`;
  return [part(y, "back", "forward"), part(x, "left", "right")].filter(Boolean).join(", ") || "centred";
}

export function profile({ current, previous }) {
  function describe({ calibration, date }) {
    const turning = calibration.signal === "turn";
    const reach = (side) => (turning ? `${side} ${calibration[side].toFixed(0)}°` : `${side} ${calibration[side].toFixed(2)}`);
    return `${when(date)}: ${["left", "right", "up", "down"].map(reach).join(", ")}${turning ? "" : " face widths"}.`;
  }
  if (!current) return "Not calibrated.";
  return `Calibration ${describe(current)}${previous ? `\nThe one before, ${describe(previous)}` : ""}`;
}

// `last` is the recording under way or the last one, and `listed` those in the folder, if they are known.
export function recordings(last, listed) {
  if (last && !last.ended) return "The one under way will be listed when it ends.";
  if (last && last.ended !== "ended on request") return `The last one ended early: ${last.ended}.`;
  return listed?.length === 0 ? "There are none." : "";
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

// A Pi with no network does not know the time of day, nor how long it was off. So stops are given by their age.
export function stops({ stops, sample }) {
  const ago = (seconds) =>
    seconds < 60 ? `${Math.max(0, Math.floor(seconds))} s` : seconds < 3600 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
  const rows = stops.map((stop) => [
    stop.earlier || !sample ? "Before this start" : `${ago(sample.time - stop.time)} ago`,
    `${{ disarmed: "Disarmed", paused: "Paused", driving: "Interrupted" }[stop.mode]}: ${stop.reason}`,
  ]);
  return rows.length ? rows : [["None", "so far"]];
}

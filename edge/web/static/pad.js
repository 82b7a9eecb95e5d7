// The joystick's pad: where the head points, what the chair gets, and what to aim for.

import { element } from "./dom.js";
import { direction } from "./words.js";

const TRAVEL = 100; // of the joystick, in the pad's units
const ARROWS = { up: 0, right: 90, down: 180, left: 270 }; // degrees clockwise
const MIDDLE = { x: 0, y: 0, radius: 0.35 };

// Without a status it shows nothing.
export function drawPad(status) {
  const { sample, steering, game } = status ?? {};
  const progress = steering?.progress;
  const stick = sample?.valid && steering.mode !== "uncalibrated" && !progress && !steering.beyond && steering.stick;
  const drive = steering?.rehearsal?.steer ?? (sample?.armed && sample.steer);
  const arrow = progress && !progress.returning ? ARROWS[progress.step] : undefined;
  const target = progress ? { ...MIDDLE, radius: arrow === undefined ? MIDDLE.radius : 0.12 } : game?.target;

  place("dot", stick);
  place("drive", drive);
  place("target", target);
  element("arrow").setAttribute("visibility", arrow === undefined ? "hidden" : "visible");
  element("arrow").setAttribute("transform", `rotate(${arrow ?? 0})`);
  if (target) {
    element("goal").setAttribute("r", TRAVEL * target.radius);
    element("held").setAttribute("stroke-dashoffset", progress?.returning ? 1 : 1 - (progress ?? game).held);
  }
  const words = [stick && `head ${direction(stick)}`, drive && `chair ${direction(drive)}`].filter(Boolean);
  element("pad").setAttribute("aria-label", words.length ? `Joystick: ${words.join("; ")}` : "Joystick");
}

function place(id, point) {
  element(id).setAttribute("visibility", point ? "visible" : "hidden");
  if (point) element(id).setAttribute("transform", `translate(${TRAVEL * point.x} ${-TRAVEL * point.y})`);
}

// The practice game: steer to each target and hold it. It is handed the time, in seconds.

const RADIUS = 0.35; // of a target, where the joystick's travel is 1
const HOLD = 0.7;
const QUICK = 3; // a target taken within this long scores in full
const LIMIT = 15;
const MIDDLE = { name: "Return to the middle", x: 0, y: 0 };
const TARGETS = [
  { name: "Steer left", x: -0.75, y: 0 },
  { name: "Steer right", x: 0.75, y: 0 },
  { name: "Steer forward", x: 0, y: 0.75 },
  { name: "Steer back", x: 0, y: -0.75 },
].flatMap((target) => [target, MIDDLE]);

export class Practice {
  radius = RADIUS;
  times = []; // taken for each target so far; null for one that was missed
  spent = 0;
  inside = 0;

  get target() {
    return TARGETS[this.times.length];
  }

  get title() {
    return `Target ${this.times.length + 1} of ${TARGETS.length}`;
  }

  get held() {
    return this.inside / HOLD;
  }

  // `stick` is null while the face is not seen: the joystick is centred then, but that is not the user's doing.
  step(stick, now) {
    const passed = Math.min(now - (this.last ?? now), 0.25); // time without a connection does not count
    this.last = now;
    this.spent += passed;
    const hit = stick && Math.hypot(stick.x - this.target.x, stick.y - this.target.y) <= RADIUS;
    this.inside = hit ? this.inside + passed : 0;
    if (this.inside < HOLD && this.spent < LIMIT) return;
    const reached = this.inside >= HOLD;
    this.times.push(reached ? this.spent : null);
    if (!reached && this.target === MIDDLE) this.times.push(null); // sitting still earns nothing
    this.spent = this.inside = 0;
  }

  // Half of a target's points are for reaching it, and half for speed.
  get summary() {
    const times = this.times.filter((time) => time !== null);
    const total = (values) => values.reduce((sum, value) => sum + value, 0);
    const points = total(times.map((time) => 100 - (50 * Math.max(0, time - QUICK)) / (LIMIT - QUICK)));
    const pace = times.length ? `, in ${(total(times) / times.length).toFixed(1)} s each` : "";
    return `Score ${Math.round(points / TARGETS.length)} out of 100. You reached ${times.length} of ${TARGETS.length} targets${pace}.`;
  }
}

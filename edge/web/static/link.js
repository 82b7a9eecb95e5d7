// The requests to the daemon. It asks for one update at a time, so an update is never older than its request.

const SLOW = 750; // ms for an update; the daemon answers within 300 even with no camera
const SLOW_FOR = 2000; // ms for which the link is still called slow after such an update
const LOST = 3000; // ms without an answer, after which nothing on show can be believed. A new connection takes three round trips.
const GIVE_UP = 8000; // ms for a request, which may have to open a connection first
const RESEND = 4000; // ms for a Stop, after which its connection is taken for dead
const RETRY = 500; // ms

const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

// Lasts as long as the tab, through reloads. A browser that blocks cookies blocks it too.
let memory = {};
try {
  memory = sessionStorage;
} catch {
  // Then a reload asks for the password again.
}

export class Link {
  // `on` has prepare(update), which is awaited, show(update), slow(isSlow), lost(), locked() and stopping().
  constructor(on) {
    this.on = on;
    this.slowUntil = this.presses = 0;
    document.addEventListener("visibilitychange", () => (document.hidden ? on.lost() : this.watch()));
  }

  get guarded() {
    return memory.guarded === "true";
  }

  // Whether a Stop has yet to be confirmed by the daemon's loop.
  get stopping() {
    return Boolean(memory.stopping);
  }

  // Gives the answer's status and body; the status is 0 if none came. With `content` it is a POST.
  async request(path, content, timeout = GIVE_UP) {
    const options = { headers: { Authorization: `Bearer ${memory.token}` }, signal: AbortSignal.timeout(timeout) };
    if (content) Object.assign(options, { method: "POST", body: JSON.stringify(content) });
    try {
      const response = await fetch(path, options);
      const isJson = response.headers.get("Content-Type")?.includes("json");
      return { status: response.status, body: isJson ? await response.json() : { error: await response.text() } };
    } catch {
      return { status: 0, body: { error: "No answer came, so this may not have been done." } };
    }
  }

  async logIn(password) {
    const answer = await this.request("login", { password });
    if (answer.status === 200) {
      Object.assign(memory, { token: answer.body.token, guarded: String(answer.body.guarded) });
      this.start();
    }
    return answer;
  }

  // The token is forgotten first, so the tab is locked even if the daemon cannot be told.
  async logOut() {
    const told = this.request("logout", {});
    delete memory.token;
    this.on.locked();
    await told;
  }

  start() {
    this.deliverStop();
    this.watch();
  }

  stop() {
    memory.stopping = "true";
    this.presses += 1;
    this.on.stopping();
    this.sendStop(); // each press goes out at once, even if an earlier one hangs on a dead connection
    setTimeout(() => this.deliverStop(), RETRY);
  }

  async sendStop() {
    const press = this.presses;
    const { status } = await this.request("command", { command: "disarm" }, RESEND);
    if (status === 200 && press === this.presses) {
      delete memory.stopping;
      this.on.stopping();
    }
  }

  async deliverStop() {
    if (this.delivering) return;
    this.delivering = true;
    while (this.stopping && memory.token) {
      await this.sendStop();
      if (this.stopping) await sleep(RETRY);
    }
    this.delivering = false;
  }

  // No picture is encoded for a tab that nobody sees.
  async watch() {
    if (this.watching) return;
    this.watching = true;
    while (!document.hidden && (await this.fetchUpdate()));
    this.watching = false;
  }

  // Gives false once the password is needed.
  async fetchUpdate() {
    const token = memory.token;
    const asked = performance.now();
    const timers = [setTimeout(() => this.on.slow(true), SLOW), setTimeout(() => this.on.lost(), LOST)];
    const { status, body } = token ? await this.request("update") : { status: 401 };
    if (status === 200) await this.on.prepare(body);
    timers.forEach(clearTimeout);
    if (token !== memory.token) return Boolean(memory.token);
    if (status === 401) {
      delete memory.token;
      const tried = await this.logIn(""); // which is enough for a page with no password
      if (tried.status === 401) this.on.locked();
      if (tried.status === 401 || tried.status === 200) return tried.status === 200;
    }
    const now = performance.now();
    if (now - asked >= SLOW) this.slowUntil = now + SLOW_FOR;
    if (status === 200 && now - asked < LOST && !document.hidden) {
      this.on.show(body);
      this.on.slow(now < this.slowUntil);
    } else {
      this.on.lost();
      if (status !== 200) await sleep(RETRY);
    }
    return true;
  }
}

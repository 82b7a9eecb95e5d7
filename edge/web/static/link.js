// The socket to the daemon. It asks for one update at a time, so an update is never older than its request.

const FRESH = 750; // ms; the daemon answers within 300 even with no camera
const GIVE_UP = 4000;
const RETRY = 500;

export class Link {
  // `on` has opened(), prepare(update), which is awaited, show(update), lost() and refused(secondsToWait).
  constructor(on) {
    this.on = on;
    document.addEventListener("visibilitychange", () => {
      if (document.hidden) this.on.lost();
      else if (this.idle) this.ask();
    });
  }

  open(password) {
    this.drop();
    const address = new URL("socket", location.href);
    address.protocol = address.protocol.replace("http", "ws");
    this.password = password;
    this.socket = new WebSocket(address);
    this.socket.onopen = () => {
      this.socket.send(password);
      this.on.opened();
      this.ask();
    };
    this.socket.onmessage = (event) => this.receive(JSON.parse(event.data));
    this.socket.onclose = () => this.retry();
    this.timers = [setTimeout(() => this.retry(), GIVE_UP)];
  }

  send(message) {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(message);
  }

  ask() {
    this.timers.forEach(clearTimeout);
    this.idle = document.hidden; // no picture is encoded for a tab that nobody sees
    if (this.idle) return;
    this.asked = performance.now();
    this.timers = [setTimeout(() => this.on.lost(), FRESH), setTimeout(() => this.retry(), GIVE_UP)];
    this.send("next");
  }

  async receive(message) {
    const socket = this.socket;
    if (message.type === "refused") {
      this.drop();
      this.on.refused(message.wait);
      return;
    }
    await this.on.prepare(message);
    if (socket !== this.socket) return;
    if (performance.now() - this.asked < FRESH && !document.hidden) this.on.show(message);
    else this.on.lost();
    this.ask();
  }

  retry() {
    this.drop();
    this.on.lost();
    this.timers = [setTimeout(() => this.open(this.password), RETRY)];
  }

  drop() {
    this.timers?.forEach(clearTimeout);
    this.idle = false;
    if (!this.socket) return;
    this.socket.onopen = this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
    this.socket = null;
  }
}

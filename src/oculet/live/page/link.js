// The connection to Python: its state and samples in, commands out, and its clock.

export const token = new URLSearchParams(location.search).get("token") ?? "";

const CLOCK_PROBES = 8;
const LOST = "The connection to oculet is closed.";

class Link extends EventTarget {
  state = null;
  #socket = new WebSocket(`ws://${location.host}/control?token=${encodeURIComponent(token)}`);
  #waiting = [];
  #clockOffsetS = 0;

  constructor() {
    super();
    this.#socket.onopen = () => this.#tell("open");
    this.#socket.onmessage = ({ data }) => this.#receive(data);
    this.#socket.onclose = () => {
      for (const { reject } of this.#waiting.splice(0)) reject(new Error(LOST));
      this.#tell("close");
    };
  }

  get open() {
    return this.#socket.readyState === WebSocket.OPEN;
  }

  on(type, listener, options) {
    this.addEventListener(type, (event) => listener(event.detail), options);
  }

  /** Replies come in the order of their commands. */
  call(command, values = {}) {
    if (!this.open) return Promise.reject(new Error(LOST));
    const text = JSON.stringify({ command, ...values });
    this.#socket.send(text);
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
  }

  /** The quickest round trip bounds the error best. */
  async syncClock() {
    let quickestMs = Infinity;
    for (let probe = 0; probe < CLOCK_PROBES; probe++) {
      const sentMs = performance.now();
      const trackerS = await this.call("clock");
      const tripMs = performance.now() - sentMs;
      if (tripMs < quickestMs) {
        quickestMs = tripMs;
        this.#clockOffsetS = trackerS - (sentMs + tripMs / 2) / 1000;
      }
    }
  }

  /** A time of the page, as a time of the frames. */
  timeS(pageMs = performance.now()) {
    return pageMs / 1000 + this.#clockOffsetS;
  }

  #receive(data) {
    if (data instanceof Blob) return this.#waiting.shift().resolve(data);
    const message = JSON.parse(data);
    if (message.type === "state") return this.#setState(message);
    if (message.type !== "reply") return this.#tell(message.type, message);
    if (message.state) this.#setState(message.state);
    const { resolve, reject } = this.#waiting.shift();
    if ("error" in message) reject(new Error(message.error));
    else resolve(message.result);
  }

  #setState(state) {
    this.state = state;
    this.#tell("state", state);
  }

  #tell(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}

export const link = new Link();

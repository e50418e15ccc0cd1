import { plain } from "./terminal.ts";

const QUIET_MS = 1_000;
export const CLEAR_LINE = "\r\u001B[K";

/** Says on stderr what is going on, once the work has taken long enough for anyone to wonder. */
export class Progress {
  readonly #stream = process.stderr;
  readonly #told = new Set<string>();
  readonly #timer = setTimeout(() => this.#show(), QUIET_MS).unref();
  #message = "";
  #shown = false;

  update(message: string): void {
    this.#message = plain(message);
    if (this.#shown) this.#show();
  }

  stop(): void {
    clearTimeout(this.#timer);
    if (this.#shown && this.#stream.isTTY) this.#stream.write(CLEAR_LINE);
    this.#shown = false;
  }

  #show(): void {
    this.#shown = true;
    if (!this.#message) return;
    if (this.#stream.isTTY)
      this.#stream.write(`${CLEAR_LINE}${this.#message.slice(0, (this.#stream.columns || 80) - 2)}…`);
    else if (!this.#told.has(this.#message)) this.#stream.write(`${this.#message}…\n`);
    this.#told.add(this.#message);
  }
}

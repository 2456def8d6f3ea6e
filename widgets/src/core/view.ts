import { html, nothing } from "lit-html";
import type { Run, Source } from "./protocol.ts";
import type { Store } from "./store.ts";
import { chord } from "./words.ts";

const MOST_NOTICES = 3;

/** What the side panel shows in place of the selected cell. */
export type Panel =
  | { kind: "column"; table: string; id: string | null } // null for a new one
  | { kind: "rows"; text: string }
  | { kind: "excluded" }
  | { kind: "source"; source: Source };

const message = (kind: string, role: string, text: string, dismiss: () => void) =>
  html`<p class="message ${kind}">
    <span class="gap" role=${role}>${text}</span>
    <button type="button" aria-label="Dismiss" @click=${dismiss}>×</button>
  </p>`;

/** Why something was refused. */
export const problem = (text: string, dismiss: () => void) => message("refusal", "alert", text, dismiss);

/** What the parts of one view share. */
export class View {
  readonly store: Store;
  readonly signal: AbortSignal;
  panel: Panel | null = null;
  reading: string | null = null; // while stored pages are on show, the id of the one that was asked for
  #refusal: { where: string; text: string } | null = null;
  #notices: string[] = [];
  #draw: () => void;
  #frame = 0;

  constructor(store: Store, signal: AbortSignal, draw: () => void) {
    this.store = store;
    this.signal = signal;
    this.#draw = draw;
  }

  get run(): Run {
    return this.store.topics.run;
  }

  get locked(): boolean {
    return this.run.readOnly || this.run.replayed !== null;
  }

  /** Draw with the next frame. */
  update(): void {
    this.#frame ||= requestAnimationFrame(() => this.draw());
  }

  draw(): void {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    if (!this.signal.aborted) this.#draw();
  }

  open(panel: Panel | null): void {
    this.panel = panel;
    this.#refusal = null;
    // A form takes the keyboard when it is drawn. Keys that were typed before the next frame would be lost.
    if (panel?.kind === "column" || panel?.kind === "rows") this.draw();
    else this.update();
  }

  read(page: string | null): void {
    this.reading = page;
    this.update();
  }

  /** Send a command, and give the reason if it is refused. What an edit did besides appears in `notices()`. */
  async send(command: string, args: object = {}): Promise<string | null> {
    try {
      const notice = await this.store.channel.request<string | null>(command, args);
      if (command === "undo") this.#notices = [];
      if (notice) this.#notices = [...this.#notices.filter((text) => text !== notice), notice].slice(-MOST_NOTICES);
      return null;
    } catch (error) {
      return (error as Error).message;
    } finally {
      this.update();
    }
  }

  /** Send a command. If it is refused, the reason appears wherever `refusal(where)` stands. */
  async attempt(where: string, command: string, args: object = {}): Promise<boolean> {
    this.#refusal = null;
    const text = await this.send(command, args);
    if (text !== null) this.#refusal = { where, text };
    return text === null;
  }

  refusal(where: string) {
    if (this.#refusal?.where !== where) return nothing;
    return problem(this.#refusal.text, () => this.open(this.panel));
  }

  notices() {
    const dismiss = (notice: string) => {
      this.#notices = this.#notices.filter((text) => text !== notice);
      this.update();
    };
    return this.#notices.map((notice) => message("notice", "status", notice, () => dismiss(notice)));
  }

  /** A button that sends an edit. `key` is the letter of its shortcut. */
  button(label: string, where: string, command: string, args: object = {}, title = "", key = "") {
    const send = () => this.attempt(where, command, args);
    const keys = key && chord(key);
    return html`<button type="button" title=${(keys ? `${title} (${keys})` : title) || nothing}
      data-key=${key || nothing} aria-keyshortcuts=${keys || nothing} ?disabled=${this.locked}
      @click=${send}>${label}</button>`;
  }
}

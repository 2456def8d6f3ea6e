import { html, nothing } from "lit-html";
import type { Run, Source } from "./protocol.ts";
import type { Store } from "./store.ts";

/** What the side panel shows in place of the selected cell. */
export type Panel =
  | { kind: "column"; table: string; id: string | null } // null for a new one
  | { kind: "rows"; text: string }
  | { kind: "source"; source: Source };

/** What the parts of one view share. */
export class View {
  readonly store: Store;
  readonly signal: AbortSignal;
  panel: Panel | null = null;
  #refusal: { where: string; text: string } | null = null;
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

  update(): void {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (!this.signal.aborted) this.#draw();
    });
  }

  open(panel: Panel | null): void {
    this.panel = panel;
    // Enter moves on to the next cell before the kernel has answered, so the table's refusal outlasts a move.
    if (this.#refusal?.where !== "table") this.#refusal = null;
    this.update();
  }

  /** Send a command. If it is refused, the reason appears wherever `refusal(where)` stands. */
  async attempt(where: string, command: string, args: object = {}): Promise<boolean> {
    this.#refusal = null;
    try {
      await this.store.channel.request(command, args);
      return true;
    } catch (error) {
      this.#refusal = { where, text: (error as Error).message };
      return false;
    } finally {
      this.update();
    }
  }

  refusal(where: string) {
    if (this.#refusal?.where !== where) return nothing;
    const dismiss = () => {
      this.#refusal = null;
      this.update();
    };
    return html`<p class="refusal">
      <span class="gap" role="alert">${this.#refusal.text}</span>
      <button type="button" aria-label="Dismiss" @click=${dismiss}>×</button>
    </p>`;
  }

  /** A button that sends an edit. */
  button(label: string, where: string, command: string, args: object = {}, title = "") {
    const send = () => this.attempt(where, command, args);
    return html`<button type="button" title=${title || nothing} ?disabled=${this.locked} @click=${send}>${label}</button>`;
  }
}

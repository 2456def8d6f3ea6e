import { html, nothing } from "lit-html";
import type { Column } from "../core/protocol.ts";
import type { View } from "../core/view.ts";

/** The labels on the stored pages, for a column whose own name matched none of them. */
export class Labels {
  #view: View;
  #asked = "";
  #labels: string[] = [];

  constructor(view: View) {
    this.#view = view;
  }

  offer(column: Column, where: string) {
    const view = this.#view;
    this.#fetch(column);
    const pick = (label: string) => view.button(label, where, "edit_column", { column: column.id, details: { label } });
    return this.#labels.length
      ? html`<h4>Read it from one of the pages’ labels</h4><div class="buttons labels">${this.#labels.map(pick)}</div>`
      : nothing;
  }

  /** Finding them means parsing pages, so they are asked for again only when the run has moved on. */
  async #fetch(column: Column): Promise<void> {
    const asked = JSON.stringify([column, this.#view.run.status]);
    if (asked === this.#asked) return;
    this.#asked = asked;
    this.#labels = [];
    const labels = await this.#view.store.channel.request<string[]>("labels", { column: column.id }).catch(() => []);
    if (asked === this.#asked) this.#labels = labels;
    this.#view.update();
  }
}

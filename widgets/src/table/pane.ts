import { html, nothing } from "lit-html";
import type { CellState, Place, Table } from "../core/protocol.ts";
import { samePlace } from "../core/store.ts";
import type { View } from "../core/view.ts";
import { count, figure, mark, STATES } from "../core/words.ts";
import { Grid } from "./grid.ts";
import { tally } from "./tally.ts";

/** The Table tab: a grid for each table, with its tools above and its legend below. */
export class TablePane {
  #view: View;
  #grids = new Map<string, Grid>();
  #name = "";
  #search = "";
  #followed: Place | null = null;

  constructor(view: View) {
    this.#view = view;
  }

  template() {
    const view = this.#view;
    const { store, run } = view;
    const moved = !samePlace(store.selected, this.#followed);
    if (moved) this.#name = store.at(store.selected)?.table.name ?? this.#name;
    this.#followed = store.selected;
    const table = run.tables.find(({ name }) => name === this.#name) ?? run.tables[0];
    if (!table?.columns.length) {
      return html`<p class="blank">${run.status === "running" ? "Reading the question…" : "There is no table."}</p>`;
    }
    const grid = this.#grid(table.name);
    if (moved) requestAnimationFrame(() => grid.reveal()); // it could not scroll while its tab was hidden
    const { rows, states } = tally(store, table);
    const blank = run.status === "running" ? "Looking for rows…" : "No rows.";
    return html`<div class="toolbar">${grid.ticked.length ? this.#rowTools(table, grid) : this.#tools(table)}</div>
      <div class="stage">${grid.element} ${rows ? nothing : html`<p class="blank">${blank}</p>`}</div>
      ${view.refusal("table")} ${this.#legend(grid, states)}`;
  }

  #grid(name: string): Grid {
    let grid = this.#grids.get(name);
    if (!grid) {
      grid = new Grid(this.#view, name);
      grid.search(this.#search);
      this.#grids.set(name, grid);
    }
    return grid;
  }

  #tools(table: Table) {
    const view = this.#view;
    const { tables } = view.run;
    const search = (event: Event) => {
      this.#search = (event.target as HTMLInputElement).value;
      for (const grid of this.#grids.values()) grid.search(this.#search);
    };
    const choose = (event: Event) => {
      this.#name = (event.target as HTMLSelectElement).value;
      view.update();
    };
    const options = tables.map(({ name }) => html`<option .selected=${name === table.name}>${name}</option>`);
    return html`${tables.length > 1 ? html`<select aria-label="Table" @change=${choose}>${options}</select>` : nothing}
      <input type="search" aria-label="Filter rows" placeholder="Filter rows" .value=${this.#search} @input=${search}>
      <span class="gap"></span>
      <button ?disabled=${view.locked || table !== tables[0]}
        @click=${() => view.open({ kind: "rows", text: "" })}>Add rows</button>
      <button ?disabled=${view.locked}
        @click=${() => view.open({ kind: "column", table: table.name, id: null })}>Add column</button>`;
  }

  #rowTools(table: Table, grid: Grid) {
    const view = this.#view;
    const [first, second] = grid.ticked;
    const rows = grid.ticked.map(({ id }) => id);
    const columns = table.columns.map(({ id }) => id);
    const tool = (label: string, command: string, args: object, title: string) => {
      const send = async () => (await view.attempt("table", command, args)) && grid.untick();
      return html`<button title=${title} ?disabled=${view.locked} @click=${send}>${label}</button>`;
    };
    return html`<b>${count(rows.length, "row")}</b>
      ${tool("Prioritise", "prioritise", { rows, columns }, "Move their waiting cells to the front of the queue")}
      ${tool("Look again", "repair", { rows, columns }, "Look their cells up afresh")}
      ${rows.length === 2 ? tool("Merge", "merge_rows", { rows }, `Make ${second?.name} another name for ${first?.name}`) : nothing}
      ${tool("Drop", "drop_rows", { rows }, "Remove them; they will not be found again")}
      <span class="gap"></span>
      <button @click=${() => grid.untick()}>Cancel</button>`;
  }

  #legend(grid: Grid, states: Record<CellState, number>) {
    const toggle = (state: CellState) => {
      grid.showOnly(grid.only === state ? null : state);
      this.#view.update();
    };
    return html`<div class="legend">
      ${(Object.keys(STATES) as CellState[]).map((state) =>
        states[state] || grid.only === state
          ? html`<button aria-pressed=${grid.only === state} title="Show only rows with such a cell"
              @click=${() => toggle(state)}>${mark(state)} ${STATES[state]} <b>${figure(states[state])}</b></button>`
          : nothing,
      )}
    </div>`;
  }
}

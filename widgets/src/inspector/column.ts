import { html, nothing } from "lit-html";
import { ref } from "lit-html/directives/ref.js";
import { focus, submitted } from "../core/host.ts";
import type { View } from "../core/view.ts";
import type { Labels } from "./labels.ts";

/** With no type chosen, the kernel guesses one from the name. */
export const typeOptions = (view: View, chosen: string) =>
  [...(chosen ? [] : [""]), ...view.run.types].map(
    (type) => html`<option value=${type} .selected=${type === chosen}>${type || "automatic"}</option>`,
  );

export function columnPanel(view: View, table: string, id: string | null, labels: Labels) {
  const column = view.run.tables.find(({ name }) => name === table)?.columns.find((column) => column.id === id);
  if (id !== null && !column) return html`<p class="blank">The column was dropped.</p>`;
  const send = async (command: string, args: object) =>
    (await view.attempt("column", command, args)) && view.open(null);
  const save = (event: Event) => {
    const details = submitted(event);
    return column ? send("edit_column", { column: id, details }) : send("add_column", { table, details });
  };
  return html`<form @submit=${save}>
    <h3>${column ? "Edit column" : "Add a column"}</h3>
    <label>Name <input name="name" autocomplete="off" required .value=${column?.name ?? ""} ${ref(focus)}></label>
    <div class="pair">
      <label>Type <select name="type">${typeOptions(view, column?.type ?? "")}</select></label>
      <label>Unit <input name="unit" autocomplete="off" .value=${column?.unit ?? ""}></label>
    </div>
    <label>Description
      <textarea name="description" rows="2" placeholder="What counts, and what does not"
        .value=${column?.description ?? ""}></textarea></label>
    ${view.refusal("column")}
    <div class="buttons">
      <button class="primary" ?disabled=${view.locked}>${column ? "Save" : "Add"}</button>
      <button type="button" @click=${() => view.open(null)}>Cancel</button>
      <span class="gap"></span>
      ${
        column && !column.key
          ? html`<button type="button" ?disabled=${view.locked}
              @click=${() => send("drop_column", { column: id })}>Drop column</button>`
          : nothing
      }
    </div>
    ${column?.label ? html`<p class="muted">Read from the label “${column.label}”.</p>` : nothing}
    ${column && !column.key ? labels.offer(column, "column") : nothing}
  </form>`;
}

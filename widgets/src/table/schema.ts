import { html, nothing } from "lit-html";
import { repeat } from "lit-html/directives/repeat.js";
import { submitted } from "../core/host.ts";
import type { Column, Table } from "../core/protocol.ts";
import type { View } from "../core/view.ts";
import { typeOptions } from "../inspector/column.ts";

/** The drafted plan, to correct before anything is looked up. */
export function schema(view: View) {
  const { tables, plan } = view.run;
  const planned = tables.some(({ columns }) => columns.length);
  return html`<section class="schema" role="tabpanel" aria-label="Plan">
    ${planned ? tables.map((table) => columnsOf(view, table)) : html`<p class="blank">Reading the question…</p>`}
    ${view.refusal("schema")}
    <dl>${plan.map(([label, text]) => html`<dt>${label}</dt><dd>${text}</dd>`)}</dl>
    <div class="toolbar">
      <button class="primary" ?disabled=${view.locked} @click=${() => view.attempt("schema", "resume")}>Start</button>
      <span class="muted">Nothing is looked up until you start.</span>
    </div>
  </section>`;
}

function columnsOf(view: View, table: Table) {
  const add = async (event: Event) => {
    const form = event.target as HTMLFormElement;
    const details = submitted(event);
    if (await view.attempt("schema", "add_column", { table: table.name, details })) form.reset();
  };
  return html`<fieldset ?disabled=${view.locked}>
    ${view.run.tables.length > 1 ? html`<legend>${table.name}</legend>` : nothing}
    <div class="line muted"><span>Column</span><span>Type</span><span>Unit</span><span>Description</span></div>
    ${repeat(
      table.columns,
      ({ id }) => id,
      (column) => line(view, column),
    )}
    <form class="line" @submit=${add}>
      <input name="name" aria-label="New column" placeholder="New column" autocomplete="off" required>
      <select name="type" aria-label="Its type">${typeOptions(view, "")}</select>
      <input name="unit" aria-label="Its unit" autocomplete="off">
      <input name="description" aria-label="Its description" autocomplete="off">
      <button>Add</button>
    </form>
  </fieldset>`;
}

function line(view: View, column: Column) {
  const change = async (event: Event) => {
    const field = event.target as HTMLInputElement;
    const details = { [field.name]: field.value };
    // A refused value must not stay in sight as if it were the plan.
    if (!(await view.attempt("schema", "edit_column", { column: column.id, details }))) {
      field.value = column[field.name as "name" | "type" | "unit" | "description"];
    }
  };
  return html`<div class="line" role="group" aria-label=${column.name} @change=${change}>
    <input name="name" aria-label="Name" autocomplete="off" .value=${column.name}>
    <select name="type" aria-label="Type">${typeOptions(view, column.type)}</select>
    <input name="unit" aria-label="Unit" autocomplete="off" .value=${column.unit}>
    <input name="description" aria-label="Description" autocomplete="off" .value=${column.description}>
    ${
      column.key
        ? html`<span class="tag" title="It tells the rows apart">Key</span>`
        : view.button("Drop", "schema", "drop_column", { column: column.id })
    }
  </div>`;
}

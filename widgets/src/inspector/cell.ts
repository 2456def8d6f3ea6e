import { html, nothing } from "lit-html";
import type { Detail, Finding, Source } from "../core/protocol.ts";
import { samePlace } from "../core/store.ts";
import type { View } from "../core/view.ts";
import { chord, link, mark, STATES } from "../core/words.ts";
import { criteriaOf } from "./criteria.ts";
import type { Labels } from "./labels.ts";
import type { Reliance } from "./reliance.ts";

const GROUPS: [Finding["role"], string][] = [
  ["shown", ""],
  ["input", "Inputs"],
  ["rival", "Other values"],
  ["agrees", "Also stated by"],
  ["suggested", "Suggested"],
  ["set aside", "Set aside"],
];

const RENAMING = "Typing here makes it another row, whose values are looked up afresh.";

export function cellPanel(view: View, labels: Labels) {
  const { store } = view;
  const at = store.at(store.selected);
  if (!at) {
    return html`<p class="blank">Select a value to see the quote behind it.<br>Type in a cell to correct it.</p>`;
  }
  const { table, row, column, cell } = at;
  const [state, text] = cell;
  const detail = samePlace(store.topics.cell.selected, store.selected) ? store.topics.cell.selected : undefined;
  const missing = state === "not_found" || state === "failed";
  const unmatched =
    missing && !column.formula && !Object.values(store.topics.rows).some((other) => other.cells[column.id]?.[1]);
  const cells = { rows: [row.id], columns: [column.id] };
  const tool = (label: string, command: string, args: object, title: string, key = "") =>
    view.button(label, "cell", command, args, title, key);
  // It holds its place until the evidence arrives. Otherwise the other buttons would move from under the pointer.
  const confirm =
    detail?.support === 1
      ? tool("Confirm", "confirm", cells, "Seek a second, independent source")
      : html`<button disabled title="For a value that only one source gives">Confirm</button>`;
  const tools = [
    text && !column.formula
      ? tool("Reject", "reject", { ...store.selected, text }, "Never accept this value, and look elsewhere", "R")
      : nothing,
    state === "empty" ? tool("Prioritise", "prioritise", cells, "Move it to the front of the queue") : nothing,
    missing || ["found", "inferred", "conflict"].includes(state)
      ? tool("Look again", "repair", cells, "Look it up afresh", "L")
      : nothing,
    text && state !== "pinned" && state !== "given" ? confirm : nothing,
  ];
  const verdict = html`<p class="muted">${row.name} · ${column.name}</p>
    <div class="verdict">
      ${text ? html`<h3 class=${text.length > 40 ? "long" : ""}>${column.type === "url" ? link(text, text) : text}</h3>` : nothing}
      <span class="tag" data-state=${state}>${mark(state)} ${STATES[state]}</span>
    </div>`;
  if (column.own)
    return html`${verdict}<p>This column is your DataFrame’s own. It is not looked up or changed here.</p>`;
  return html`${verdict} ${column.key ? html`<p class="muted">${RENAMING}</p>` : nothing}
    ${column.formula ? html`<p class="formula"><code>= ${column.formula}</code></p>` : nothing}
    ${detail && detail.support > 1 ? html`<p class="muted">${detail.support} independent sources agree.</p>` : nothing}
    ${detail ? [choices(view, detail, state === "conflict"), evidence(view, detail), criteriaOf(detail.criteria)] : nothing}
    ${unmatched ? labels.offer(column, "cell") : nothing}
    <div class="buttons sticky">
      ${view.refusal("cell")}
      ${column.key ? tool("Drop row", "drop_rows", { rows: [row.id] }, "It will not be found again") : tools}
      <button ?disabled=${view.locked}
        @click=${() => view.open({ kind: "column", table: table.name, id: column.id })}>Edit column</button>
    </div>`;
}

/** The values to choose from come before their quotes, so that none is out of sight. */
function choices(view: View, { findings }: Detail, conflict: boolean) {
  const offered = findings.filter(({ role }) => role === "rival" || (conflict && role === "shown"));
  const values = offered.filter((finding) => finding === offered.find(({ text }) => text === finding.text));
  const other = values.find(({ role }) => role === "rival");
  const line = (finding: Finding) => {
    const { id, text, role, source } = finding;
    const key = role === "shown" ? "U" : finding === other ? "O" : "";
    return html`<li>
      <span title="${text}, from ${origin(source)}"><b>${text}</b> <span class="muted">${origin(source)}</span></span>
      ${view.button("Use this value", "cell", "choose", { finding: id }, `Show ${text} in the cell`, key)}
    </li>`;
  };
  return values.length ? html`<ul class="choices" aria-label="Values">${values.map(line)}</ul>` : nothing;
}

const origin = ({ host, url }: Source) => host || shorten(url);

function evidence(view: View, { why, tried, findings, pages }: Detail) {
  const attempts = tried.map(
    (item) => html`<li>${/^\w+:\/\//.test(item) ? link(item, shorten(item)) : `“${item}”`}</li>`,
  );
  return html`${why ? html`<p>${why}</p>` : nothing}
    ${tried.length ? html`<h4>Tried</h4><ul class="tried">${attempts}</ul>` : nothing}
    ${pages[0] && !findings.length ? html`<div class="buttons">${showPage(view, "Show the row’s pages", pages[0].id)}</div>` : nothing}
    ${GROUPS.map(([role, heading]) => {
      const group = findings.filter((finding) => finding.role === role);
      return html`${group.length && heading ? html`<h4>${heading}</h4>` : nothing}
        ${group.map((finding) => card(view, finding))}`;
    })}`;
}

function shorten(url: string): string {
  const short = url.replace(/^file:.*\/|^https?:\/\/|#.*/g, "");
  try {
    return decodeURI(short);
  } catch {
    return short;
  }
}

function card(view: View, finding: Finding) {
  const { role, source, page, published, fetched } = finding;
  const [before, lead, value, tail, after] = finding.context;
  const facts = [origin(source), page && `page ${page}`, published && `published ${published}`];
  return html`<article data-role=${role}>
    ${role === "input" ? input(view, finding) : nothing}
    ${role === "suggested" ? suggestion(view, finding) : nothing}
    ${role === "rival" ? html`<b>${finding.text}</b>` : nothing}
    ${role === "set aside" ? html`<p><s>${finding.text}</s> <span class="muted">${finding.status}</span></p>` : nothing}
    <blockquote>${before}<q>${lead}<mark>${value}</mark>${tail}</q>${after}</blockquote>
    <p>${link(source.url, source.title || shorten(source.url))}</p>
    <p class="muted">${[...facts, `read ${fetched}`].filter(Boolean).join(" · ")}</p>
    <p class="muted">${finding.reading}</p>
    <div class="buttons">
      ${showPage(view, "Show in page", finding.stored)} ${role === "set aside" ? nothing : block(view, source)}
    </div>
  </article>`;
}

const suggestion = (view: View, { id, text, label, cell }: Finding) =>
  html`<p><b>${text}</b> <span class="muted">under “${label}”</span></p>
    <div class="buttons">
      ${view.button("Accept", "cell", "accept", { finding: id }, `Show ${text} in the cell`)}
      ${view.button("Accept for all rows", "cell", "accept_label", { column: cell.column, label }, `Take every value under “${label}”`)}
    </div>`;

/** The shortcut presses the first of them. */
const showPage = (view: View, label: string, id: string) =>
  html`<button data-key="P" title="Open the stored copy beside the table (${chord("P")})"
    @click=${() => view.read(id)}>${label}</button>`;

/** It leads to its own cell, unless that is in a hidden column. */
function input({ store }: View, { cell, of, text }: Finding) {
  const name = store.at(cell) ? html`<button class="link" @click=${() => store.select(cell)}>${of}</button>` : of;
  return html`<p>${name} <b>${text}</b></p>`;
}

const block = (view: View, { host }: Source) =>
  host ? view.button("Block site", "cell", "block", { host }, `Withdraw every value from ${host}`) : nothing;

export function sourcePanel(view: View, source: Source, reliance: Reliance) {
  return html`<p class="muted">Source</p>
    <h3>${source.title || shorten(source.url)}</h3>
    <p>${link(source.url, shorten(source.url))}</p>
    ${reliance.template(source.url)}
    <div class="buttons sticky">${view.refusal("cell")} ${block(view, source)}
      <button @click=${() => view.open(null)}>Close</button></div>`;
}

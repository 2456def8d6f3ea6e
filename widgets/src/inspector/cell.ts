import { html, nothing } from "lit-html";
import type { Detail, Finding, Source } from "../core/protocol.ts";
import { samePlace } from "../core/store.ts";
import type { View } from "../core/view.ts";
import { link, mark, STATES } from "../core/words.ts";
import type { Labels } from "./labels.ts";

const GROUPS: [Finding["role"], string][] = [
  ["shown", ""],
  ["rival", "Other values"],
  ["agrees", "Also stated by"],
  ["set aside", "Set aside"],
];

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
  const unmatched = missing && !Object.values(store.topics.rows).some((other) => other.cells[column.id]?.[1]);
  const cells = { rows: [row.id], columns: [column.id] };
  const tool = (label: string, command: string, args: object, title: string) =>
    view.button(label, "cell", command, args, title);
  const tools = [
    text
      ? tool("Reject", "reject", { ...store.selected, text }, "Never accept this value, and look elsewhere")
      : nothing,
    state === "empty" ? tool("Prioritise", "prioritise", cells, "Move it to the front of the queue") : nothing,
    missing || ["found", "inferred", "conflict"].includes(state)
      ? tool("Look again", "repair", cells, "Look it up afresh")
      : nothing,
  ];
  return html`<p class="muted">${row.name} · ${column.name}</p>
    <div class="verdict">
      ${text ? html`<h3 class=${text.length > 40 ? "long" : ""}>${column.type === "url" ? link(text, text) : text}</h3>` : nothing}
      <span class="tag" data-state=${state}>${mark(state)} ${STATES[state]}</span>
    </div>
    ${detail ? evidence(view, detail) : nothing} ${unmatched ? labels.offer(column, "cell") : nothing}
    <div class="buttons sticky">
      ${view.refusal("cell")}
      ${column.key ? tool("Drop row", "drop_rows", { rows: [row.id] }, "It will not be found again") : tools}
      <button ?disabled=${view.locked}
        @click=${() => view.open({ kind: "column", table: table.name, id: column.id })}>Edit column</button>
    </div>`;
}

function evidence(view: View, { why, tried, findings }: Detail) {
  const attempts = tried.map(
    (item) => html`<li>${/^\w+:\/\//.test(item) ? link(item, shorten(item)) : `“${item}”`}</li>`,
  );
  return html`${why ? html`<p>${why}</p>` : nothing}
    ${tried.length ? html`<h4>Tried</h4><ul class="tried">${attempts}</ul>` : nothing}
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
  const contested =
    role === "rival" || (role === "shown" && view.store.at(view.store.selected)?.cell[0] === "conflict");
  const facts = [source.host || shorten(source.url), page && `page ${page}`, published && `published ${published}`];
  return html`<article data-role=${role}>
    ${role === "rival" ? html`<b>${finding.text}</b>` : nothing}
    ${role === "set aside" ? html`<p><s>${finding.text}</s> <span class="muted">${finding.status}</span></p>` : nothing}
    <blockquote>${before}<q>${lead}<mark>${value}</mark>${tail}</q>${after}</blockquote>
    <p>${link(source.url, source.title || shorten(source.url))}</p>
    <p class="muted">${[...facts, `read ${fetched}`].filter(Boolean).join(" · ")}</p>
    <p class="muted">${finding.reading}</p>
    <div class="buttons">
      ${contested ? view.button("Use this value", "cell", "choose", { finding: finding.id }) : nothing}
      ${role === "set aside" ? nothing : block(view, source)}
    </div>
  </article>`;
}

const block = (view: View, { host }: Source) =>
  host ? view.button("Block site", "cell", "block", { host }, `Withdraw every value from ${host}`) : nothing;

export function sourcePanel(view: View, source: Source) {
  return html`<p class="muted">Source</p>
    <h3>${source.title || shorten(source.url)}</h3>
    <p>${link(source.url, shorten(source.url))}</p>
    <div class="buttons">${view.refusal("cell")} ${block(view, source)}</div>`;
}

import { html, noChange, nothing, render } from "lit-html";
import agentStyles from "../agents/agents.css";
import { AgentsPane } from "../agents/pane.ts";
import { mount } from "../core/host.ts";
import marks from "../core/marks.css";
import type { Store } from "../core/store.ts";
import { View } from "../core/view.ts";
import graphStyles from "../graph/graph.css";
import { GraphPane } from "../graph/pane.ts";
import inspectorStyles from "../inspector/inspector.css";
import { Inspector } from "../inspector/inspector.ts";
import { ReportPane } from "../report/pane.ts";
import reportStyles from "../report/report.css";
import { TablePane } from "../table/pane.ts";
import { schema } from "../table/schema.ts";
import tableStyles from "../table/table.css";
import { banners, header } from "./header.ts";
import shellStyles from "./shell.css";
import { talk } from "./talk.ts";

export type Layout = "all" | "table" | "graph";

const TABS = { table: "Table", graph: "Evidence", agents: "Agents", report: "Report" };
type Tab = keyof typeof TABS;

const PANES = { table: TablePane, graph: GraphPane, agents: AgentsPane, report: ReportPane };
const QUIET = 3000; // milliseconds without a patch, after which a running view asks for one

export class Workbench {
  #view: View;
  #layout: Layout;
  #root: HTMLElement;
  #tab: Tab;
  #panes: Partial<Record<Tab, { template(): unknown }>> = {}; // each is made when it is first opened
  #inspector: Inspector;

  constructor(store: Store, layout: Layout, el: HTMLElement, signal: AbortSignal) {
    const view = new View(store, signal, () => this.#draw(el));
    this.#view = view;
    this.#layout = layout;
    this.#tab = layout === "all" ? "table" : layout;
    this.#inspector = new Inspector(view);
    this.#root = mount(el, [marks, shellStyles, tableStyles, inspectorStyles, graphStyles, agentStyles, reportStyles]);
    store.listen(() => view.update(), signal);
    const timer = setInterval(() => this.#tick(), 1000);
    signal.addEventListener("abort", () => clearInterval(timer));
    view.update();
    if (!store.ready) store.sync();
  }

  #tick(): void {
    const { store } = this.#view;
    if (!store.ready) return;
    // Some front ends deliver a background thread's messages only in answer to one of theirs.
    if (this.#view.run.status === "running" && performance.now() - store.heard > QUIET) store.sync();
    this.#view.update();
  }

  #draw(el: HTMLElement): void {
    const view = this.#view;
    if (!view.store.ready) return; // with no kernel, the saved table stays in sight
    const whole = this.#layout === "all";
    el.classList.toggle("searchos-live", whole);
    render(
      html`<div class="workbench">
        ${whole ? header(view) : nothing} ${banners(view)} ${whole ? this.#tabs() : nothing} ${this.#body()}
        ${whole ? talk(view) : nothing}
      </div>`,
      this.#root,
    );
  }

  #tabs() {
    const tabs = Object.keys(TABS) as Tab[];
    const show = (tab: Tab) => {
      this.#tab = tab;
      this.#view.open(null);
    };
    const arrow = (event: KeyboardEvent) => {
      const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      const place = move && (tabs.indexOf(this.#tab) + move + tabs.length) % tabs.length;
      const next = place === undefined ? null : ((event.currentTarget as Element).children[place] as HTMLElement);
      next?.click();
      next?.focus();
    };
    return html`<div class="tabs" role="tablist" @keydown=${arrow}>
      ${tabs.map(
        (tab) =>
          html`<button role="tab" aria-selected=${tab === this.#tab} tabindex=${tab === this.#tab ? 0 : -1}
            @click=${() => show(tab)}>${TABS[tab]}</button>`,
      )}
    </div>`;
  }

  #body() {
    const view = this.#view;
    if (view.run.drafted && this.#tab === "table") return html`<div class="body">${schema(view)}</div>`;
    this.#panes[this.#tab] ??= new PANES[this.#tab](view);
    const panes = (Object.keys(TABS) as Tab[]).map((tab) => {
      const pane = this.#panes[tab];
      return pane
        ? html`<section class="pane ${tab}" role="tabpanel" aria-label=${TABS[tab]} ?hidden=${tab !== this.#tab}>
            ${tab === this.#tab ? pane.template() : noChange}
          </section>`
        : nothing;
    });
    const inspects = this.#tab === "table" || this.#tab === "graph";
    return html`<div class="body">${panes} ${inspects ? this.#inspector.template() : nothing}</div>`;
  }
}

import { html, nothing } from "lit-html";
import { styleMap } from "lit-html/directives/style-map.js";
import { Latest } from "../core/channel.ts";
import type { Step, Task } from "../core/protocol.ts";
import type { View } from "../core/view.ts";
import { count, figure, mark } from "../core/words.ts";
import { timeline } from "./timeline.ts";

const JOBS: Record<string, string> = { lookup: "Look up", steer: "Steer:", answer: "Answer:" };
const ACTIONS: Record<string, string> = { search: "Search", open: "Open", find: "Find", read: "Read", skill: "Skill" };
const STEPS_IN_DETAIL = 6;

const describe = ({ job, brief }: Task) => `${JOBS[job] ?? ""} ${brief}`.trim();

type Numbered = Task & { id: number };

/** The Agents tab: a lane for each agent, the queue behind them, and the slider that replays the run. */
export class AgentsPane {
  #view: View;
  #replay: Latest<number | null>;
  #dragged: number | null = null; // the slider leads, and the kernel follows

  constructor(view: View) {
    this.#view = view;
    this.#replay = new Latest((step) => view.attempt("agents", "replay", { step }));
  }

  template() {
    const { run, store } = this.#view;
    const { tasks, steps, queue } = store.topics;
    const now = run.updated + store.since;
    const all = Object.entries(tasks).map(([id, task]) => ({ ...task, id: Number(id) }));
    const { share, seconds } = timeline(all, queue.pauses, now);
    const lanes = [...Map.groupBy(all, ({ agent }) => agent ?? 0)].sort(([a], [b]) => a - b);
    const stepsOf = Map.groupBy(Object.values(steps), ({ task }) => task);
    const bar = (task: Task) => {
      const [left, right] = [share(task.started ?? now), share(task.ended ?? now)];
      const style = styleMap({ left: `${left * 100}%`, width: `${(right - left) * 100}%` });
      const title = `${describe(task)} (${task.state === "warned" ? "done, with a warning" : task.state}) ${task.note}`;
      return html`<span data-outcome=${task.state} title=${title} style=${style}></span>`;
    };
    return html`${this.#tools()} ${this.#view.refusal("agents")}
      <div class="lanes">
        ${lanes.length ? nothing : html`<p class="blank">No agent has started.</p>`}
        ${lanes.map(
          ([agent, own]) =>
            html`<div class="lane">
              <b>Agent ${agent + 1}</b>
              <div class="track">${own.map(bar)}</div>
              <div class="doing">${this.#doing(own, stepsOf)}</div>
            </div>`,
        )}
        ${lanes.length ? html`<div class="axis muted"><span>0</span><span>${seconds.toFixed(1)} s of work</span></div>` : nothing}
      </div>
      <p class="queue">
        <b>Queue</b> <span class="muted">${queue.waiting ? count(queue.waiting, "task") : "empty"}</span>
        ${queue.next.map((task) => html`<span class="tag">${describe(task)}</span>`)}
      </p>`;
  }

  #tools() {
    const view = this.#view;
    const { step, replayed, detailed } = view.run;
    const drag = async (event: Event) => {
      this.#dragged = (event.target as HTMLInputElement).valueAsNumber;
      await this.#replay.ask(this.#dragged < step ? this.#dragged : null);
      if (!this.#replay.busy) this.#dragged = null;
    };
    const at = this.#dragged ?? replayed ?? step;
    const toggle = () => view.attempt("agents", "detail", { detailed: !detailed });
    return html`<div class="toolbar">
      <label class="gap">Replay <input type="range" min="1" max=${step} .value=${String(at)} @input=${drag}></label>
      <span class="muted step">Step ${figure(at)} of ${figure(step)}</span>
      <label><input type="checkbox" .checked=${detailed} @change=${toggle}> Detailed</label>
    </div>`;
  }

  /** In brief, an agent's latest task and step, with its latest warning. In detail, its last few steps. */
  #doing(own: Numbered[], stepsOf: Map<number, Step[]>) {
    const tasks = own.toSorted((a, b) => (a.started ?? 0) - (b.started ?? 0));
    const task = tasks.at(-1) as Numbered;
    const history = tasks.flatMap(({ id, state, note }) => [
      ...(stepsOf.get(id) ?? []),
      ...((state === "failed" || state === "looped") && note ? [{ task: id, action: "warning", detail: note }] : []),
    ]);
    const current = task.state === "running" ? stepsOf.get(task.id)?.at(-1) : undefined;
    const warning = history.findLast(({ action }) => action === "warning");
    const shown = this.#view.run.detailed ? history.slice(-STEPS_IN_DETAIL) : [...new Set([current, warning])];
    const [paused, resumed] = this.#view.store.topics.queue.pauses.at(-1) ?? [];
    const held = this.#view.run.status === "paused" && !resumed && (task.started ?? 0) <= (paused ?? 0);
    const working = held ? html`<span class="muted">Paused:</span>` : mark("searching");
    return html`<p>${task.state === "running" ? working : html`<span class="muted">Idle. Last:</span>`} ${describe(task)}</p>
      ${shown.map((step) => (step ? line(step) : nothing))}`;
  }
}

const line = ({ action, detail }: Step) =>
  html`<p class=${action === "warning" ? "warning" : "muted"} title=${detail}>
    ${action === "warning" ? mark("failed") : html`<b>${ACTIONS[action] ?? "Think"}</b>`} ${detail}
  </p>`;

import { html, nothing } from "lit-html";
import { submitted } from "../core/host.ts";
import type { View } from "../core/view.ts";

/** One box: it steers a run under way, and asks a follow-up of one that has ended. */
export function talk(view: View) {
  const { status, talk } = view.run;
  const steers = status === "running" || status === "paused";
  const prompt = steers ? "Steer the research" : "Ask a follow-up";
  const send = async (event: Event) => {
    const form = event.target as HTMLFormElement;
    if (await view.attempt("talk", steers ? "steer" : "ask", submitted(event))) form.reset();
  };
  // Newest first in a reversed column, which keeps the latest in sight without scrolling it there.
  const turns = talk
    .toReversed()
    .map(
      ({ text, reply }) =>
        html`<div class="turn"><b>${text}</b><p class=${reply ? "" : "muted"}>${reply ?? "Working on it…"}</p></div>`,
    );
  return html`<footer>
    ${talk.length ? html`<div class="turns" role="log">${turns}</div>` : nothing} ${view.refusal("talk")}
    <form @submit=${send}>
      <input name="text" aria-label=${prompt} placeholder="${prompt}…" autocomplete="off" required
        ?disabled=${view.locked}>
      <button class="primary" ?disabled=${view.locked}>${steers ? "Steer" : "Ask"}</button>
    </form>
  </footer>`;
}

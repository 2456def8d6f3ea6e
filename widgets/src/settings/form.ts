import { html, nothing, render } from "lit-html";
import { keyed } from "lit-html/directives/keyed.js";
import type { Channel } from "../core/channel.ts";
import { submitted } from "../core/host.ts";
import { mark } from "../core/words.ts";

interface Choice {
  name: string;
  label: string;
  variables: string[];
}

export interface Options {
  providers: (Choice & { model: string; apiBase: string; endpointVariables: string[] })[];
  services: Choice[];
  efforts: Record<string, number>; // with the dollars that each allows
  current: { provider: string; model: string; apiBase: string; service: string; effort: string; usd: number | null };
  known: string[]; // the names of the variables that are set
  cost: string;
}

type Outcome = [name: string, ok: boolean, detail: string];

export class SettingsForm {
  #channel: Channel;
  #options: () => Options;
  #root: HTMLElement;
  #chosen: Options["current"];
  #outcomes: Outcome[] = [];
  #busy = "";

  constructor(channel: Channel, options: () => Options, root: HTMLElement) {
    this.#channel = channel;
    this.#options = options;
    this.#root = root;
    this.#chosen = { ...options().current };
    this.#draw();
  }

  #draw(): void {
    const { services, efforts, cost } = this.#options();
    const { service, effort, usd } = this.#chosen;
    const levels = Object.keys(efforts).map((name) => ({ name, label: name }));
    render(
      html`<form @submit=${(event: SubmitEvent) => this.#send(event)}>
        <fieldset><legend>Model</legend>${this.#model()}</fieldset>
        <fieldset>
          <legend>Search</legend>
          ${this.#select("Service", "service", services)}
          ${services.find(({ name }) => name === service)?.variables.map((name) => this.#variable(name))}
        </fieldset>
        <fieldset>
          <legend>Budget for each question</legend>
          ${this.#select("Effort", "effort", levels)}
          <label>US dollars
            <input name="usd" type="number" min="0" step="any" placeholder=${efforts[effort] ?? ""} value=${usd ?? ""}></label>
        </fieldset>
        <div class="buttons">
          <button class="primary" value="save" ?disabled=${!!this.#busy}>Save</button>
          <button value="test" ?disabled=${!!this.#busy}>Test</button>
          <span class="muted">${this.#busy ? html`${mark("searching")} ${this.#busy}` : cost}</span>
        </div>
        <ul role="status">
          ${this.#outcomes.map(
            ([name, ok, detail]) =>
              html`<li>${mark(ok ? "found" : "failed")} <b>${name}</b> <span>${detail}</span></li>`,
          )}
        </ul>
      </form>`,
      this.#root,
    );
  }

  #model() {
    const { providers } = this.#options();
    const { model, apiBase } = this.#chosen;
    const provider = providers.find(({ name }) => name === this.#chosen.provider);
    const field = (label: string, name: "model" | "apiBase", value: string, placeholder: string) =>
      html`<label>${label} <input name=${name} autocomplete="off" placeholder=${placeholder} .value=${value}
        @input=${(event: Event) => this.#choose(event)}></label>`;
    const details = provider?.model
      ? html`${field("Model", "model", model, provider.model)}
          ${field("Server", "apiBase", apiBase, provider.apiBase || "the provider's own")}
          ${(apiBase ? provider.endpointVariables : provider.variables).map((name) => this.#variable(name))}`
      : nothing;
    return html`${this.#select("Provider", "provider", providers)} ${details}`;
  }

  #select(label: string, name: "provider" | "service" | "effort", choices: { name: string; label: string }[]) {
    const options = choices.map(
      (choice) =>
        html`<option value=${choice.name} .selected=${choice.name === this.#chosen[name]}>${choice.label}</option>`,
    );
    return html`<label>${label}
      <select name=${name} @change=${(event: Event) => this.#choose(event)}>${options}</select></label>`;
  }

  /** Keyed, so that a key typed for one service is never left in the field of another. */
  #variable(name: string) {
    const known = this.#options().known.includes(name);
    return keyed(
      name,
      html`<label><code>${name}</code>
        <input name=${name} data-variable type=${name.endsWith("_KEY") ? "password" : "text"} autocomplete="off"
          placeholder=${known ? "set; leave blank to keep it" : "not set"}></label>`,
    );
  }

  #choose(event: Event): void {
    const { name, value } = event.target as HTMLInputElement;
    Object.assign(this.#chosen, name === "provider" ? { model: "", apiBase: "" } : {}, { [name]: value });
    this.#draw();
  }

  async #send(event: SubmitEvent): Promise<void> {
    const command = (event.submitter as HTMLButtonElement | null)?.value ?? "save";
    const { provider, model = "", apiBase = "", service, effort, usd, ...keys } = submitted(event);
    [this.#busy, this.#outcomes] = [command === "save" ? "Saving…" : "Testing…", []];
    this.#draw();
    try {
      const form = { provider, model, api_base: apiBase, service, effort, usd };
      this.#outcomes = await this.#channel.request<Outcome[]>(command, { form, keys });
      const fields = command === "save" ? this.#root.querySelectorAll<HTMLInputElement>("[data-variable]") : [];
      for (const field of fields) field.value = "";
    } catch (error) {
      this.#outcomes = [[command === "save" ? "Not saved" : "Not tested", false, (error as Error).message]];
    }
    this.#busy = "";
    this.#draw();
  }
}

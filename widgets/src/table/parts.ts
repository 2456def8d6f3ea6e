/** The grid's own cell, editor and column heading. */
import type {
  ICellEditorComp,
  ICellEditorParams,
  ICellRendererComp,
  ICellRendererParams,
  IHeaderParams,
} from "ag-grid-community";
import { html, render } from "lit-html";
import type { Cell, Row } from "../core/protocol.ts";
import { EMPTY } from "../core/store.ts";
import { STATES } from "../core/words.ts";

/** Plain DOM, since hundreds are made in each second of scrolling. */
export class CellView implements ICellRendererComp<Row> {
  #element = document.createElement("span");
  #mark = document.createElement("i");
  #text = document.createElement("span");

  init(params: ICellRendererParams<Row, Cell>): void {
    this.#element.className = "cell";
    this.#mark.className = "mark";
    this.#mark.role = "img";
    this.#element.append(this.#text, this.#mark);
    this.refresh(params);
  }

  getGui(): HTMLElement {
    return this.#element;
  }

  refresh({ value }: ICellRendererParams<Row, Cell>): boolean {
    const [state, text] = value ?? EMPTY;
    this.#element.dataset.state = this.#mark.dataset.state = state;
    this.#mark.ariaLabel = this.#mark.title = STATES[state];
    this.#text.textContent = state === "not_found" || state === "failed" ? STATES[state].toLowerCase() : text;
    return true;
  }
}

export class CellEditor implements ICellEditorComp<Row> {
  #input = document.createElement("input");
  #before = "";
  #typedInto = false;

  init({ value, eventKey }: ICellEditorParams<Row, Cell>): void {
    const [, text, exact] = value ?? EMPTY;
    this.#before = String(exact ?? text);
    this.#typedInto = eventKey?.length === 1;
    this.#input.className = "editor";
    this.#input.ariaLabel = "Value";
    this.#input.value = this.#typedInto ? (eventKey ?? "") : eventKey === "Backspace" ? "" : this.#before;
  }

  getGui(): HTMLElement {
    return this.#input;
  }

  afterGuiAttached(): void {
    this.#input.focus();
    if (!this.#typedInto) this.#input.select();
  }

  getValue(): string {
    return this.#input.value;
  }

  /** Opening a cell and leaving it must not pin it, least of all over a value that came meanwhile. */
  isCancelAfterEnd(): boolean {
    return this.#input.value === this.#before;
  }
}

export class Heading {
  #element = document.createElement("span");

  init({ displayName, edit }: IHeaderParams & { edit: () => void }): void {
    const click = (event: Event) => {
      event.stopPropagation(); // a click on the heading sorts
      edit();
    };
    this.#element.className = "heading";
    render(
      html`<span title=${displayName}>${displayName}</span>
        <button class="icon" tabindex="-1" title="Edit column" aria-label="Edit column ${displayName}" @click=${click}
          ><i class="mark" data-state="pinned"></i></button>`,
      this.#element,
    );
  }

  getGui(): HTMLElement {
    return this.#element;
  }

  refresh(): boolean {
    return false;
  }
}

import { createGrid, type GridApi, type GridOptions } from "ag-grid-community";
import type { CellState, Patch, Place, Row, Table } from "../core/protocol.ts";
import { EMPTY, samePlace, touches } from "../core/store.ts";
import type { View } from "../core/view.ts";
import { layout, modules, theme } from "./setup.ts";

const REFUSED = 4000; // milliseconds for which a refused edit marks its cell

const keyOf = ({ row, column }: Place) => `${row} ${column}`;

/** One table in AG Grid. It never changes a value itself: an edit goes to the kernel and comes back as a patch. */
export class Grid {
  readonly element = document.createElement("div");
  only: CellState | null = null;
  #view: View;
  #name: string;
  #api: GridApi<Row>;
  #columns = "";
  #reorder = true; // rows have come, gone or moved
  #resort = false; // values have changed
  #marked: Place | null = null;
  #edits = new Map<string, "pending" | "refused">();

  constructor(view: View, name: string) {
    this.#view = view;
    this.#name = name;
    this.element.className = "grid";
    this.#api = createGrid(this.element, this.#options(), { modules });
    this.element.addEventListener("keydown", (event) => this.#shortcut(event));
    this.element.addEventListener("paste", (event) => this.#paste(event));
    view.store.listen((patch) => this.#follow(patch), view.signal);
    view.signal.addEventListener("abort", () => this.#api.destroy());
    this.#reshape();
  }

  /** The rows whose boxes are ticked, in the order of their ticking. */
  get ticked(): Row[] {
    return this.#api.getSelectedRows();
  }

  untick(): void {
    this.#api.deselectAll();
  }

  search(text: string): void {
    this.#api.setGridOption("quickFilterText", text);
  }

  showOnly(state: CellState | null): void {
    this.only = state;
    this.#api.onFilterChanged();
  }

  get #table(): Table | undefined {
    return this.#view.run.tables.find(({ name }) => name === this.#name);
  }

  get #editing(): boolean {
    return this.#api.getEditingCells().length > 0;
  }

  get #arranged(): boolean {
    return this.#api.isAnyFilterPresent() || this.#api.getColumnState().some(({ sort }) => sort);
  }

  #options(): GridOptions<Row> {
    const view = this.#view;
    const place = (row: Row | undefined, column: string) => ({ row: row?.id ?? -1, column });
    const rule =
      (test: (place: Place) => boolean) =>
      ({ data, colDef }: { data?: Row; colDef: { colId?: string } }) =>
        test(place(data, colDef.colId ?? ""));
    return {
      theme,
      themeStyleContainer: this.element,
      getRowId: ({ data }) => String(data.id),
      rowSelection: { mode: "multiRow", selectAll: "filtered" },
      animateRows: false,
      rowBuffer: 4,
      readOnlyEdit: true,
      enterNavigatesVerticallyAfterEdit: true,
      stopEditingWhenCellsLoseFocus: true,
      suppressScrollOnNewData: true,
      suppressNoRowsOverlay: true,
      suppressDragLeaveHidesColumns: true,
      loading: false,
      defaultColDef: {
        editable: () => !view.locked,
        cellClassRules: {
          selected: rule((at) => samePlace(at, this.#marked)),
          pending: rule((at) => this.#edits.get(keyOf(at)) === "pending"),
          refused: rule((at) => this.#edits.get(keyOf(at)) === "refused"),
        },
      },
      isExternalFilterPresent: () => this.only !== null,
      doesExternalFilterPass: ({ data }) =>
        Boolean(this.#table?.columns.some(({ id }) => (data?.cells[id] ?? EMPTY)[0] === this.only)),
      onCellFocused: ({ rowIndex, column }) => {
        const row = rowIndex === null ? undefined : this.#api.getDisplayedRowAtIndex(rowIndex)?.data;
        const at = place(row, typeof column === "string" ? column : (column?.getColId() ?? ""));
        if (!view.store.at(at) || !this.element.matches(":focus-within") || samePlace(at, this.#marked)) return;
        view.open(null);
        view.store.select(at);
      },
      onCellClicked: () => view.panel && view.open(null),
      onCellEditRequest: ({ data, column, newValue }) => this.#set(place(data, column.getColId()), newValue ?? ""),
      onCellEditingStopped: () => this.#reshape(),
      onSelectionChanged: () => view.update(),
    };
  }

  #follow(patch: Patch): void {
    this.#reorder ||= touches(patch, "places") || "rows" in patch.drop;
    for (const row of Object.values(patch.put.rows ?? {}) as Row[]) {
      if (row.table !== this.#name) continue;
      const node = this.#api.getRowNode(String(row.id));
      node?.updateData(row); // a transaction would walk every row of the table
      this.#reorder ||= !node;
      this.#resort = true;
    }
    this.#reshape();
  }

  /** Columns and rows wait to move until the editor has closed, or it would lose its text. */
  #reshape(): void {
    const table = this.#table;
    if (!table || this.#editing) return;
    if (this.#columns !== JSON.stringify(table.columns)) {
      this.#columns = JSON.stringify(table.columns);
      const edit = (id: string) => this.#view.open({ kind: "column", table: this.#name, id });
      this.#api.updateGridOptions(layout(table.columns, edit));
    }
    if (this.#reorder) this.#api.setGridOption("rowData", this.#view.store.rowsOf(this.#name));
    if (this.#resort && this.#arranged) this.#api.refreshClientSideRowModel("filter");
    this.#reorder = this.#resort = false;
    this.#mark(this.#view.store.selected);
  }

  #mark(place: Place | null): void {
    const before = this.#marked;
    if (samePlace(place, before)) return;
    this.#marked = place;
    this.#redraw(before, place);
    if (!this.element.matches(":focus-within")) this.reveal();
  }

  /** Scroll to a cell that was selected elsewhere. */
  reveal(): void {
    const node = this.#marked && this.#api.getRowNode(String(this.#marked.row));
    if (!this.#marked || !node?.displayed) return;
    this.#api.ensureNodeVisible(node);
    this.#api.ensureColumnVisible(this.#marked.column);
  }

  #redraw(...places: (Place | null)[]): void {
    for (const place of places) {
      const node = place && this.#api.getRowNode(String(place.row));
      if (node) this.#api.refreshCells({ rowNodes: [node], columns: [place.column], force: true });
    }
  }

  async #set(place: Place, text: string): Promise<void> {
    this.#edits.set(keyOf(place), "pending");
    this.#redraw(place);
    if (await this.#view.attempt("table", "set", { ...place, text })) {
      this.#edits.delete(keyOf(place));
    } else {
      this.#edits.set(keyOf(place), "refused");
      setTimeout(() => this.#edits.delete(keyOf(place)) && !this.#view.signal.aborted && this.#redraw(place), REFUSED);
    }
    this.#redraw(place);
  }

  #shortcut(event: KeyboardEvent): void {
    if (!(event.ctrlKey || event.metaKey) || event.target instanceof HTMLInputElement) return;
    const cell = this.#view.store.at(this.#marked)?.cell;
    if (event.key === "c" && cell) navigator.clipboard?.writeText(cell[1]);
    if (event.key === "z" && !event.shiftKey) this.#view.attempt("table", "undo");
  }

  /** Several lines are offered as new rows, and one goes into the selected cell. */
  #paste(event: ClipboardEvent): void {
    const text = event.clipboardData?.getData("text").trim();
    if (!text || this.#view.locked || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    event.stopPropagation();
    if (/[\n\t]/.test(text) || !this.#marked) this.#view.open({ kind: "rows", text });
    else this.#set(this.#marked, text);
  }
}

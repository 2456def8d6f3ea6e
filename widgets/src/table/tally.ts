import type { CellState, Row, Table } from "../core/protocol.ts";
import { EMPTY, type Store } from "../core/store.ts";
import { STATES } from "../core/words.ts";

type States = Record<CellState, number>;

const KINDS = Object.keys(STATES) as CellState[];
const none = () => Object.fromEntries(KINDS.map((state) => [state, 0])) as States;

// A patch replaces a row and never changes it, so each is counted once however large the table.
const counted = new WeakMap<Row, { columns: Table["columns"]; states: States }>();

/** How many of a table's cells are in each state. Keys count only if there is nothing else to fill. */
export function tally(store: Store, table?: Table): { rows: number; cells: number; states: States } {
  const columns = table?.columns ?? [];
  const sought = columns.some(({ key }) => !key) ? columns.filter(({ key }) => !key) : columns;
  const rows = Object.values(store.topics.rows).filter((row) => row.table === table?.name);
  const states = none();
  for (const row of rows) {
    let own = counted.get(row);
    if (own?.columns !== columns) {
      own = { columns, states: none() };
      for (const { id } of sought) own.states[(row.cells[id] ?? EMPTY)[0]] += 1;
      counted.set(row, own);
    }
    for (const state of KINDS) states[state] += own.states[state];
  }
  return { rows: rows.length, cells: rows.length * sought.length, states };
}

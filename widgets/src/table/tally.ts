import type { CellState, Table } from "../core/protocol.ts";
import type { Store } from "../core/store.ts";
import { STATES } from "../core/words.ts";

interface Tally {
  rows: number;
  cells: number;
  states: Record<CellState, number>;
}

// A patch replaces a row and never changes it, so each is counted once however large the table.
const counted = new WeakMap<object, [CellState, number][]>();

/** How many of a table's cells are in each state. */
export function tally(store: Store, table?: Table): Tally {
  const states = Object.fromEntries(Object.keys(STATES).map((state) => [state, 0])) as Tally["states"];
  const rows = Object.values(store.topics.rows).filter((row) => row.table === table?.name);
  let others = 0;
  for (const row of rows) {
    let counts = counted.get(row);
    if (!counts) {
      const groups = Map.groupBy(Object.values(row.cells), ([state]) => state);
      counts = [...groups].map(([state, cells]) => [state, cells.length]);
      counted.set(row, counts);
    }
    for (const [state, n] of counts) {
      states[state] += n;
      others += n;
    }
  }
  const cells = rows.length * (table?.columns.length ?? 0);
  states.empty = Math.max(0, cells - others);
  return { rows: rows.length, cells, states };
}

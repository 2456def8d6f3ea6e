import { type Channel, Latest } from "./channel.ts";
import type { Cell, Column, Patch, Place, Row, Table, Topic, Topics } from "./protocol.ts";

export const EMPTY: Cell = ["empty", ""];

export const touches = (patch: Patch, ...topics: Topic[]) =>
  patch.whole || topics.some((topic) => topic in patch.put || topic in patch.drop);

export const samePlace = (a?: Place | null, b?: Place | null) => a?.row === b?.row && a?.column === b?.column;

const NOTHING: Patch = { seq: 0, whole: false, at: 0, put: {}, drop: {} };

/** A copy of the kernel's state, shared by every view of one widget. Only patches change it. */
export class Store {
  readonly channel: Channel;
  topics = {} as Topics;
  selected: Place | null = null;
  heard = 0; // when the last patch came
  #sentAt = 0;
  #seq: number | null = null;
  #listeners = new Set<(patch: Patch) => void>();
  #syncing = new Latest<void>(() => this.channel.request("sync", { seq: this.#seq }));
  #selecting = new Latest<Place>((place) => this.channel.request("select", place));

  constructor(channel: Channel) {
    this.channel = channel;
    channel.onPush = (patch: Patch) => this.#apply(patch);
  }

  get ready(): boolean {
    return this.#seq !== null;
  }

  /** Seconds of running since the latest event, so that clocks move between patches. */
  get since(): number {
    const { status, readOnly, replayed, updated } = this.topics.run;
    if (status !== "running" || readOnly || replayed !== null) return 0;
    return this.#sentAt - updated + (performance.now() - this.heard) / 1000;
  }

  /** Ask for the whole state, which the kernel sends only if this copy is behind. */
  sync(): void {
    if (!this.#syncing.busy) this.#syncing.ask();
  }

  listen(listener: (patch: Patch) => void, signal: AbortSignal): void {
    this.#listeners.add(listener);
    signal.addEventListener("abort", () => this.#listeners.delete(listener));
  }

  select(place: Place): void {
    if (samePlace(place, this.selected)) return;
    this.selected = place;
    this.#selecting.ask(place);
    this.#tell(NOTHING);
  }

  rowsOf(table: string): Row[] {
    const { rows, places } = this.topics;
    return Object.values(rows)
      .filter((row) => row.table === table)
      .sort((a, b) => (places[a.id] ?? 0) - (places[b.id] ?? 0));
  }

  /** What stands at a place, unless its row or column has gone. */
  at(place: Place | null): { table: Table; row: Row; column: Column; cell: Cell } | undefined {
    const row = place && this.topics.rows[place.row];
    const table = this.topics.run.tables.find(({ name }) => name === row?.table);
    const column = table?.columns.find(({ id }) => id === place?.column);
    return row && table && column ? { table, row, column, cell: row.cells[column.id] ?? EMPTY } : undefined;
  }

  #apply(patch: Patch): void {
    if (patch.whole) {
      this.topics = patch.put as Topics;
    } else if (this.#seq === patch.seq - 1) {
      for (const [topic, items] of Object.entries(patch.put)) Object.assign(this.topics[topic as Topic], items);
      for (const [topic, keys] of Object.entries(patch.drop)) {
        for (const key of keys) Reflect.deleteProperty(this.topics[topic as Topic], key);
      }
    } else {
      this.sync();
      return;
    }
    this.#seq = patch.seq;
    this.heard = performance.now();
    this.#sentAt = patch.at;
    // Another widget may have moved the selection. While ours is on its way, what comes back is older.
    const theirs = this.topics.cell.selected;
    if (theirs && !this.#selecting.busy) this.selected = { row: theirs.row, column: theirs.column };
    this.#tell(patch);
  }

  #tell(patch: Patch): void {
    for (const listener of this.#listeners) listener(patch);
  }
}

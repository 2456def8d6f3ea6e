/** What the kernel sends. `searchos_nb/notebook/topics/` makes each of these. */

export type Status = "running" | "paused" | "done" | "partial" | "stopped" | "failed";

export type CellState =
  "empty" | "searching" | "found" | "inferred" | "conflict" | "given" | "pinned" | "not_found" | "failed";

/** The value is there when it differs from its text: a number, or an ISO date. */
export type Cell = [state: CellState, text: string, value?: number | string];

export interface Row {
  id: number;
  table: string;
  name: string;
  cells: Record<string, Cell>; // by column id; empty ones are left out
}

export interface Column {
  id: string;
  name: string;
  type: string;
  unit: string;
  description: string;
  label: string;
  key: boolean;
}

export interface Table {
  name: string;
  columns: Column[];
}

export interface Meter {
  unit: "usd" | "tokens" | "calls";
  spent: number;
  limit: number | null;
}

export interface Run {
  question: string;
  status: Status;
  reason: string;
  drafted: boolean; // planned, and waiting for Start
  readOnly: boolean;
  step: number;
  replayed: number | null; // the past step on show
  updated: number; // the time of the latest event
  seconds: number; // spent running, until then
  secondsLimit: number | null;
  meters: Meter[];
  estimate: number | null;
  download: [done: number, total: number] | null;
  notes: string[];
  undo: string | null;
  tables: Table[];
  types: string[];
  plan: [label: string, text: string][];
  talk: { text: string; reply: string | null }[];
  detailed: boolean;
}

export interface Place {
  row: number;
  column: string;
}

export interface Source {
  title: string;
  url: string;
  host: string;
}

export interface Finding {
  id: number;
  text: string;
  role: "shown" | "rival" | "agrees" | "set aside";
  status: string;
  context: [before: string, lead: string, value: string, tail: string, after: string]; // the middle three are the quote
  source: Source;
  page: number | null;
  fetched: string;
  published: string | null;
  reading: string;
}

export interface Detail extends Place {
  findings: Finding[];
  why: string;
  tried: string[];
}

export interface Task {
  job: string;
  brief: string;
  state: "pending" | "running" | "done" | "failed" | "looped" | "cancelled";
  agent: number | null;
  started: number | null;
  ended: number | null;
  note: string;
}

export interface Step {
  task: number;
  action: string;
  detail: string;
}

export interface Node {
  kind: "entity" | "finding" | "source";
  label: string;
  place?: Place;
  source?: Source;
  active?: boolean;
}

export type Edge = [from: string, to: string, kind: "support" | "about" | "refers" | "refine" | "conflict"];

/** Each topic is a dictionary, so that one kind of patch serves them all. */
export interface Topics {
  run: Run;
  rows: Record<string, Row>;
  places: Record<string, number>; // each row's position in its table
  cell: { selected?: Detail };
  tasks: Record<string, Task>;
  steps: Record<string, Step>;
  queue: { waiting: number; next: Task[] };
  nodes: Record<string, Node>;
  edges: Record<string, Edge>;
}

export type Topic = keyof Topics;

export interface Patch {
  seq: number;
  whole: boolean;
  at: number; // by the kernel's clock, as all times are
  put: Partial<Record<Topic, object>>;
  drop: Partial<Record<Topic, string[]>>;
}

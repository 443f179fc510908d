// What src/report/page embeds. Times are seconds since the recording began. Every string may come from the recorded
// program, so it reaches the page only as a text node or on a canvas. A `word` is quoted for a shell.

/** A list that was cut to keep the page small. */
export interface Some<Item> {
  total: number;
  shown: Item[];
}

/** The page's unit of time: one epoch, or several in a long recording. */
export interface Step {
  first: number;
  last: number;
  /** The time and the used bytes at its last state. */
  time: number;
  used: number;
  /** The collector's pauses in it. */
  gcs: number;
  /** Pages, summed over its `measured` epochs: those that are neither a whole save nor a gap. */
  dirty: number;
  measured: number;
  /** The longest of its cuts, in milliseconds. */
  pause: number;
  /** How many of its epochs are coarsened, follow a gap, or are whole saves after the first state. */
  coarsened: number;
  gaps: number;
  saves: number;
}

export type TimeRange = [start: number, end: number];

export type CollectionKind = "young" | "full" | "other";
export type Collection = [
  number: number,
  kind: CollectionKind,
  time: number,
  ms: number,
  before: number,
  after: number,
];
export type Mark = [epoch: number, time: number, name: string];

export interface Timeline {
  start: number;
  steps: Step[];
  /** When the recorder was stopped. The gaps of one step are merged. */
  gaps: TimeRange[];
  /** Those that the recorder timed. */
  collections: Some<Collection>;
  marks: Some<Mark>;
}

export interface Heat {
  bandSize: number;
  /** Changed pages in each step. */
  bands: { address: string; pages: number[] }[];
}

export type PlaceKind = "caller" | "site" | "folded" | "missing";

export interface Writes {
  threads: { name: string; several: boolean; word: string | null }[];
  places: [kind: PlaceKind, name: string][];
  /** The call tree: each node's parent, or -1, and its place. */
  parents: number[];
  nodePlaces: number[];
  stepsPerSlice: number;
  /** Pairs of a cell's distance from the one before, and its writes. A cell is node * threads.length + thread. */
  slices: number[][];
}

export interface Suspect {
  path: string;
  word: string;
  className: string;
  instances: number;
  /** Bytes at each sample. */
  retained: number[];
  /** Those include objects that something else holds too. */
  shared: boolean;
  growth: number;
  rate: number;
  began: [earliest: number, latest: number, orEarlier: boolean];
  classes: [name: string, count: number, bytes: number][];
  /** How many of the objects that pile up are class loaders. */
  classLoaders: number;
  /** Sentences about values that the objects share, and about keys whose hash has changed. */
  inCommon: string[];
  changedKeys: string | null;
  /** Empty unless allocations were sampled. */
  allocatedAt: { site: string; bytes: number; frames: string[] }[];
  holders: string[];
  /** Paths of other structures that hold the same objects. */
  alsoHeldBy: string[];
  writers: { site: string; thread: string; stores: number; epochs: number; adds: boolean; frames: string[] }[];
}

/** A state that was traced, and its reachable bytes. */
export interface Sample {
  epoch: number;
  time: number;
  bytes: number;
}

export interface Leaks {
  samples: Sample[];
  enoughSamples: boolean;
  /** The heap keeps growing, and mostly outside the suspects. */
  unexplainedGrowth: boolean;
  classes: Some<{ name: string; bytes: number[]; counts: number[] }>;
  suspects: Some<Suspect>;
}

export type Change = [epoch: number, time: number, value: string, number: number | null, cause: number];

export interface Store {
  /** What it did, to go before "by" and the thread. */
  role: string;
  thread: string;
  /** Indexes into the history's frames, innermost first. */
  stack: number[];
  /** Why the stack is not whole, or "". */
  remark: string;
}

export interface Cause {
  note: string;
  writer: Store | null;
  /** Only without a writer. */
  lead: Store | null;
  /** The options that would catch an unknown writer, or "". */
  rerun: string;
}

export interface History {
  path: string;
  word: string;
  failure: string | null;
  /** All changes in each step, of which `changes` may hold only some. */
  counts: number[];
  changes: Change[];
  /** The first change of each stack is among them. */
  hasEveryStack: boolean;
  /** For each step, 0 or the number, from 1, of the reason why a watch could miss stores in it. */
  unwatched: { steps: number[]; reasons: string[]; times: TimeRange[] };
  causes: Cause[];
  frames: string[];
  /** What would make unknown writers known. */
  advice: string[];
}

export interface Data {
  recording: { name: string; word: string; facts: [name: string, value: string][]; lastAtSafepoint: boolean };
  timeline: Timeline;
  heat: Heat;
  writes: Writes;
  leaks: Leaks | { failure: string };
  histories: Some<History>;
}

export const data = JSON.parse(document.getElementById("data")?.textContent ?? "") as Data;

// The JSON that render/page.cpp and render/page_history.cpp write. Times are microseconds from the start of the run,
// unless they are said to be nanoseconds.

export interface Report {
  title: string;
  states: { name: string; heading: string; help: string }[];
  activities: string[];
  losses: string[];
  jvms: Jvm[];
  flames?: Flames;
  differences?: Section & { findings: Finding[] };
}

export interface Jvm {
  name: string;
  pid: number;
  version: string;
  collector: string;
  limitation: string;
  findings: Finding[];
  sections: Section[];

  clock: Clock;
  length: number;
  seesPauses: boolean;
  /** Each is a time, its value, the next time, and so on. */
  gauges: Record<Gauge, number[]>;
  counters: string[];
  /** An amount and the time that it took, by `Flow`, and then by counter. */
  flows: Slot[];

  pools: { name: string; kind: string }[];
  threads: { tid: number; name: string; pool: number; countsBytes: boolean }[];
  /** The time in each state, and then the bytes allocated. */
  byPool: Slot[];
  byThread: Slot[];

  pauseKinds: { name: string; isGc: boolean; verdict?: string }[];
  pauses: Pause[];
  pauseDetails: Record<number, PauseDetail | undefined>;
  flames: Flames;
}

export interface Clock {
  kind: "date" | "uptime" | "none";
  origin: number;
  utcOffsetSeconds: number;
}

export type Gauge =
  | "heapUsed"
  | "heapAfterGc"
  | "heapCommitted"
  | "resident"
  | "metaspace"
  | "codeCache"
  | "classesLoaded"
  | "classesUnloaded";

export const Flow = { allocatedByThreads: 0, allocatedBetweenCollections: 1, firstCounter: 2 } as const;

/** The cells are a key, its amounts, the next key, and so on. */
export interface Slot {
  start: number;
  end: number;
  cells: number[];
}

/** With a count, it stands for that many of its kind, of which it is the longest. */
export type Pause = [number: number, end: number, lengthNs: number, kind: number, count?: number, totalNs?: number];

/** In nanoseconds from the start of the pause. */
export interface PauseDetail {
  facts: [name: string, value: string][];
  phases: { name: string; depth: number; start?: number; length: number }[];
  lanes: {
    name: string;
    straggler?: true;
    start: number;
    stretches: [activity: number, length: number, detail?: string][];
  }[];
  evidence?: string;
  advice?: string;
  account?: string[];
}

export const frameKinds = ["threads", "java", "native", "kernel", "marker", "class", "owner"] as const;
export type FrameKind = (typeof frameKinds)[number];
export type Unit = "time" | "bytes" | "events";

/** `names` and `kinds` are by frame, and `callers` and `frames` by call. Call 0 is the root. */
export interface Flames {
  names: string[];
  kinds: number[];
  callers: number[];
  frames: number[];
  /** The samples are a weight and a count, by the call at which they ended. */
  events: { name: string; unit: Unit; samples: Slot[] }[];
}

export interface Finding {
  id: string;
  message: string;
  evidence: string;
  advice: string;
  gravity?: number;
  section?: string;
  pause?: number;
}

export interface Section {
  id: string;
  title: string;
  tables: Table[];
}

export interface Table {
  title: string;
  footer: string;
  isFacts: boolean;
  size: number;
  columns: { heading: string; help: string; isText: boolean }[];
  rows: { cells: [text: string, value?: number | null][]; below: string[] }[];
}

/** For an index that the data guarantees. */
export function at<T>(items: ArrayLike<T>, index: number): T {
  const item = items[index];
  if (item === undefined) throw new RangeError(`the report's data has no item ${index}`);
  return item;
}

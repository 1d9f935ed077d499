// Locks, allocation and class loading in the stretch. Each has no tables unless the run has something to put in them.
import { at, type Gauge } from "./data.js";
import { el, fill } from "./dom.js";
import { bytes, bytesPerSecond, count, duration } from "./format.js";
import type { ProfileSource } from "./profile.js";
import { bytesIndex, State, workingTimeOf, type Run } from "./run.js";
import { lastOfKind, totalOf, totalsBy } from "./stacks.js";
import { gaugeAt, sum } from "./stretch.js";
import { DataTable, factList, figure, shareBar, type Cell, type Column } from "./table.js";

const mostRows = 500;

/** The pools that have any of one amount, with the most first. */
function poolTable(
  run: Run,
  title: string,
  index: number,
  least: number,
  columns: Column[],
  cellsOf: (work: number[], all: number, time: number) => Cell[],
): HTMLElement[] {
  const totalIn = (work: Map<number, number[]>) => sum([...work.values()].map((amounts) => at(amounts, index)));
  if (totalIn(run.pools().work) <= least) return [];
  const table = new DataTable(title, [{ heading: "Pool", isText: true }, ...columns]);
  run.stretch.follow(() => {
    const { work, span } = run.pools();
    const pools = [...work]
      .filter(([, amounts]) => at(amounts, index) > 0)
      .sort(([, a], [, b]) => at(b, index) - at(a, index));
    table.show(
      pools.map(([pool, amounts]) => ({
        cells: [{ text: at(run.jvm.pools, pool).name }, ...cellsOf(amounts, totalIn(work), span.to - span.from)],
      })),
      run.noteOn(span),
    );
  });
  return [table.element];
}

/** The samples of an event, by the class at the top of their stacks. */
function classTable(run: Run, profiles: ProfileSource, event: "lock" | "alloc"): HTMLElement[] {
  if (!profiles.events.includes(event)) return [];
  const isLock = event === "lock";
  const table = new DataTable(isLock ? "By lock" : "By class", [
    { heading: isLock ? "Lock" : "Class", isText: true },
    { heading: isLock ? "Waited" : "Bytes" },
    { heading: "Share" },
  ]);
  run.stretch.follow(() => {
    const { stacks } = profiles.read(event);
    const all = totalOf(stacks);
    const classes = totalsBy(stacks, (frames) => {
      const owner = isLock ? lastOfKind(frames, "owner") : undefined;
      return (lastOfKind(frames, "class") ?? "(others)") + (owner === undefined ? "" : `, held by ${owner}`);
    });
    table.show(
      classes.slice(0, mostRows).map(([name, totals]) => ({
        cells: [{ text: name }, figure(totals.weight, isLock ? duration : bytes), shareBar(totals.shareOf(all))],
      })),
      "These are estimates, from samples.",
    );
  });
  return [table.element];
}

export function lockTables(run: Run, profiles: ProfileSource): HTMLElement[] {
  const columns = [{ heading: "Waited" }, { heading: "Of its working time" }];
  const cellsOf = (work: number[]) => [
    figure(at(work, State.lock), duration),
    shareBar(at(work, State.lock) / workingTimeOf(work)),
  ];
  return [
    ...poolTable(run, "By pool", State.lock, run.jvm.length / 1000, columns, cellsOf),
    ...classTable(run, profiles, "lock"),
  ];
}

export function allocationTables(run: Run, profiles: ProfileSource): HTMLElement[] {
  const columns = [{ heading: "Bytes" }, { heading: "Rate" }, { heading: "Share" }];
  const cellsOf = (work: number[], all: number, time: number) => {
    const allocated = at(work, bytesIndex);
    return [figure(allocated, bytes), figure((allocated / time) * 1e6, bytesPerSecond), shareBar(allocated / all)];
  };
  return [...poolTable(run, "By pool", bytesIndex, 0, columns, cellsOf), ...classTable(run, profiles, "alloc")];
}

export function classLoading({ jvm, stretch }: Run): HTMLElement[] {
  const gauges: [Gauge, string, (value: number) => string][] = [
    ["classesLoaded", "loaded since the start", count],
    ["classesUnloaded", "unloaded", count],
    ["metaspace", "class metadata", bytes],
    ["codeCache", "code cache", bytes],
  ];
  const known = gauges.filter(([gauge]) => jvm.gauges[gauge].length > 0);
  if (known.length === 0) return [];
  const card = el("div", { class: "card wide" });
  stretch.follow(() => {
    const facts = known.map(([gauge, name, format]): [string, string] => {
      const points = jvm.gauges[gauge];
      const last = gaugeAt(points, stretch.to);
      const first = gaugeAt(points, stretch.from) ?? at(points, 1);
      return [
        name,
        last === undefined ? "-" : format(first) === format(last) ? format(last) : `${format(first)} → ${format(last)}`,
      ];
    });
    fill(card, factList(facts));
  });
  return [card];
}

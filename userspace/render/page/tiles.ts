// The few figures that sum a stretch up. One that was not measured has no tile.
import { at } from "./data.js";
import { el, fill, type Child } from "./dom.js";
import { bytes, bytesPerSecond, counted, duration, nanoseconds, percent } from "./format.js";
import { countOf, cpuOf, totalNsOf, type Run } from "./run.js";
import { gaugeAt, slotsIn, sum, sumByKey } from "./stretch.js";

function tile(name: string, value: string, note: string): HTMLElement {
  return el("div", {}, el("dt", {}, name), el("dd", { class: "value" }, value), el("dd", {}, note));
}

function pauseTiles(run: Run): Child[] {
  if (!run.jvm.seesPauses) return [];
  const { from, to, width } = run.stretch;
  const pauses = run.pauses();
  const outside = (start: number, end: number) => Math.max(from - start, 0) + Math.max(end - to, 0);
  const stopped = Math.max(
    sum(pauses.map((pause) => totalNsOf(pause) / 1000 - outside(run.startOf(pause), pause[1]))),
    0,
  );
  const number = counted(sum(pauses.map(countOf)), "pause");
  const longest = pauses.length > 0 && pauses.reduce((a, b) => (b[2] > a[2] ? b : a));
  return [
    run.hasTimes
      ? tile("Stopped", percent(Math.min(stopped / width, 1)), `${duration(stopped)} in ${number}`)
      : tile("Stopped", duration(stopped), `in ${number}`),
    longest && tile("Longest pause", nanoseconds(longest[2]), at(run.jvm.pauseKinds, longest[3]).name),
  ];
}

function cpuTile(run: Run): Child {
  const { work, span } = run.pools();
  if (span.to <= span.from) return undefined;
  const cpuTimes = [...work].map(([pool, times]) => ({
    isGc: at(run.jvm.pools, pool).kind === "gc",
    time: cpuOf(times),
  }));
  const all = sum(cpuTimes.map(({ time }) => time));
  const gc = sum(cpuTimes.map(({ isGc, time }) => (isGc ? time : 0)));
  return tile(
    "CPUs in use",
    (all / (span.to - span.from)).toFixed(2),
    all > 0 ? `${percent(gc / all)} of it in GC threads` : "",
  );
}

function allocationTile(run: Run): Child {
  const [amount = 0, time = 0] = sumByKey(slotsIn(run.jvm.flows, run.stretch), 2).get(run.allocationFlow ?? -1) ?? [];
  return time > 0 && tile("Allocating", bytesPerSecond((amount / time) * 1e6), `${bytes(amount)} in ${duration(time)}`);
}

function heapTile({ jvm, stretch }: Run): Child {
  const after = gaugeAt(jvm.gauges.heapAfterGc, stretch.to);
  const used = after ?? gaugeAt(jvm.gauges.heapUsed, stretch.to);
  const committed = gaugeAt(jvm.gauges.heapCommitted, stretch.to);
  const name = after === undefined ? "Heap in use" : "Heap after the last GC";
  return (
    used !== undefined && tile(name, bytes(used), committed === undefined ? "" : `of ${bytes(committed)} committed`)
  );
}

export function tiles(run: Run): HTMLElement {
  const element = el("dl", { class: "tiles" });
  run.stretch.follow(() => fill(element, ...pauseTiles(run), cpuTile(run), allocationTile(run), heapTile(run)));
  return element;
}

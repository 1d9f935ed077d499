// Pauses, the heap, allocation, thread states and counters, on one axis.
import uPlot from "uplot";

import { at, Flow, type Gauge, type Pause, type Slot } from "./data.js";
import { button, el, legend, onKeys, section } from "./dom.js";
import { bytes, bytesPerSecond, compact, counted, nanoseconds } from "./format.js";
import { Lanes, type LaneSpec, type Line } from "./lane.js";
import { countOf, isIdle, workingTimeOf, workWidth, type Run } from "./run.js";
import { spanOf, sum, sumByKey, type Span } from "./stretch.js";
import { colour } from "./theme.js";

const mostPools = 8;
const mostSteps = 300;

function pauseLane(run: Run, open: (pause: Pause) => void): LaneSpec {
  let shown: Pause[] = [];
  const nearest = (plot: uPlot, time: number) => {
    const reach = plot.posToVal(5, "x") - plot.posToVal(0, "x");
    const near = shown.filter((pause) => run.startOf(pause) - reach <= time && time <= pause[1] + reach);
    return near.length > 0 ? near.reduce((a, b) => (b[2] > a[2] ? b : a)) : undefined;
  };
  return {
    title: "Pauses",
    height: 110,
    lines: [{ name: "", colour: "gc_work", style: "line" }],
    format: nanoseconds,
    data: () => {
      shown = run.pauses();
      return [
        [run.stretch.from, run.stretch.to],
        [null, null],
      ];
    },
    top: () => shown.reduce((longest, pause) => Math.max(longest, pause[2]), 1000),
    draw: (plot) => {
      const { left, top, width, height } = plot.bbox;
      const least = 2 * devicePixelRatio;
      // Plain work goes first, so that it hides no pause that has a cause.
      for (const isPlain of [true, false]) {
        for (const pause of shown) {
          const group = run.groupOf(pause).colour;
          if ((group === "gc_work") !== isPlain) continue;
          const start = Math.max(Math.round(plot.valToPos(run.startOf(pause), "x", true)), left);
          const end = Math.min(plot.valToPos(pause[1], "x", true), left + width);
          const bar = Math.max(top + height - plot.valToPos(pause[2], "y", true), least);
          plot.ctx.fillStyle = colour(group);
          plot.ctx.fillRect(start, top + height - bar, Math.max(Math.round(end - start), least), bar);
        }
      }
    },
    describe: (plot, time) => {
      const pause = nearest(plot, time);
      plot.over.style.cursor = pause ? "pointer" : "";
      if (!pause) return "";
      const others = countOf(pause) > 1 ? `\nthe longest of ${counted(countOf(pause), "pause")} here` : "";
      return `${at(run.jvm.pauseKinds, pause[3]).name}\n${nanoseconds(pause[2])}, ${run.groupOf(pause).name}${others}`;
    },
    click: (plot, time) => {
      const pause = nearest(plot, time);
      if (pause) open(pause);
    },
  };
}

function gaugeLane(run: Run, spec: Omit<LaneSpec, "lines" | "data">, lines: (Line & { gauge: Gauge })[]): LaneSpec[] {
  const known = lines.filter(({ gauge }) => run.jvm.gauges[gauge].length > 2);
  if (known.length === 0) return [];
  const tables = known.map(({ gauge }): uPlot.AlignedData => {
    const points = run.jvm.gauges[gauge];
    return [points.filter((_, index) => index % 2 === 0), points.filter((_, index) => index % 2 === 1)];
  });
  const data = uPlot.join(tables);
  return [{ ...spec, lines: known, data: () => data }];
}

/** The slots that touch a span, joined into as many steps as a chart has room for. */
function stepsIn(slots: Slot[], { from, to }: Span, width: number): (Span & { sums: Map<number, number[]> })[] {
  const touching = slots.filter(({ start, end }) => end >= from && start <= to);
  const size = Math.ceil(touching.length / mostSteps);
  return Array.from({ length: Math.ceil(touching.length / (size || 1)) }, (_, index) => {
    const step = touching.slice(index * size, (index + 1) * size);
    return { ...spanOf(step), sums: sumByKey(step, width) };
  });
}

/** Each value holds from the time before its own. */
function stepData(steps: Span[], rows: (number | null)[][]): uPlot.AlignedData {
  return [[steps[0]?.from ?? 0, ...steps.map(({ to }) => to)], ...rows.map((row) => [row[0] ?? null, ...row])];
}

function rateLane(run: Run, title: string, flow: number, isBytes: boolean): LaneSpec {
  return {
    title,
    height: 64,
    lines: [{ name: "", colour: isBytes ? "allocation" : "counter", style: "steps" }],
    format: isBytes ? bytesPerSecond : (rate) => `${compact(rate)}/s`,
    isBytes,
    data: () => {
      const steps = stepsIn(run.jvm.flows, run.stretch, 2).filter(({ sums }) => sums.has(flow));
      const rateOf = ([amount = 0, time = 0]: number[] = []) => (time > 0 ? (amount / time) * 1e6 : null);
      return stepData(steps, [steps.map(({ sums }) => rateOf(sums.get(flow)))]);
    },
  };
}

/** The mean number of a pool's threads in each state but the idle ones, which would dwarf the rest. */
function poolLanes(run: Run): LaneSpec[] {
  const totals = [...sumByKey(run.jvm.byPool, workWidth)].sort(([, a], [, b]) => workingTimeOf(b) - workingTimeOf(a));
  const least = sum(totals.map(([, work]) => workingTimeOf(work))) / 200;
  let steps: ReturnType<typeof stepsIn> = [];
  run.stretch.follow(() => (steps = stepsIn(run.jvm.byPool, run.stretch, workWidth)));

  return totals
    .slice(0, mostPools)
    .filter(([, work]) => workingTimeOf(work) > least)
    .map(([pool, total]) => {
      const states = run.report.states
        .map((_, state) => state)
        .filter((state) => !isIdle(state) && at(total, state) > 0);
      const stacked = (height: number) =>
        steps.map(
          ({ from, to, sums }) =>
            sum(states.slice(0, height).map((state) => sums.get(pool)?.[state] ?? 0)) / Math.max(to - from, 1),
        );
      return {
        title: at(run.jvm.pools, pool).name,
        height: 46,
        lines: states
          .map((state): Line => ({
            name: at(run.report.states, state).name,
            colour: at(run.report.states, state).name,
            style: "stack",
          }))
          .reverse(),
        format: compact,
        // Or a pool that does next to nothing would look as busy as any.
        top: () => 0.4,
        data: () => stepData(steps, states.map((_, index) => stacked(index + 1)).reverse()),
      };
    });
}

function controls({ stretch }: Run): HTMLElement {
  const control = (sign: string, label: string, act: () => void) =>
    button(sign, act, { "aria-label": label, title: label });
  return el(
    "div",
    { class: "card-head" },
    el(
      "p",
      { class: "hint" },
      "Drag to select a stretch: every figure follows it. Click a pause to see why it took as long as it did.",
    ),
    el(
      "span",
      { class: "buttons" },
      control("←", "Earlier", () => stretch.move(-0.25)),
      control("−", "Zoom out", () => stretch.zoom(0.5)),
      control("+", "Zoom in", () => stretch.zoom(2)),
      control("→", "Later", () => stretch.move(0.25)),
    ),
  );
}

export function timelineSection(run: Run, open: (pause: Pause) => void): HTMLElement {
  const { jvm, stretch } = run;
  const lanes = new Lanes(jvm.clock, stretch);
  const flows = sumByKey(jvm.flows, 2);
  const specs = [
    ...(jvm.pauses.length > 0 ? [pauseLane(run, open)] : []),
    ...gaugeLane(run, { title: "Heap", height: 120, format: bytes, isBytes: true }, [
      { gauge: "heapUsed", name: "in use", colour: "heap", style: "area" },
      { gauge: "heapAfterGc", name: "after GC", colour: "live", style: "line" },
      { gauge: "heapCommitted", name: "committed", colour: "muted", style: "dashes" },
    ]),
    ...(run.allocationFlow === undefined ? [] : [rateLane(run, "Allocation", run.allocationFlow, true)]),
    ...gaugeLane(run, { title: "Resident memory", height: 44, format: bytes, isBytes: true }, [
      { gauge: "resident", name: "", colour: "muted", style: "area" },
    ]),
    ...gaugeLane(run, { title: "Classes and code", height: 60, format: bytes, isBytes: true }, [
      { gauge: "metaspace", name: "class metadata", colour: "counter", style: "line" },
      { gauge: "codeCache", name: "code cache", colour: "allocation", style: "line" },
    ]),
    ...jvm.counters.flatMap((name, index) =>
      flows.has(Flow.firstCounter + index) ? [rateLane(run, name, Flow.firstCounter + index, false)] : [],
    ),
  ];
  for (const [index, spec] of specs.entries()) {
    lanes.add(spec, index === 0);
    if (index > 0 || jvm.pauses.length === 0) continue;
    const groups = new Map(jvm.pauses.map((pause) => [run.groupOf(pause).colour, run.groupOf(pause).name]));
    lanes.element.querySelector(".lane-label")?.append(legend([...groups]));
  }

  const pools = poolLanes(run);
  const states = run.report.states.filter(({ name }) =>
    pools.some(({ lines }) => lines.some((line) => line.name === name)),
  );
  if (pools.length > 0) {
    lanes.element.append(
      el(
        "div",
        { class: "lane-group" },
        el("h3", {}, "Threads at work"),
        legend(states.map(({ name }) => [name, name])),
      ),
    );
  }
  for (const [index, spec] of pools.entries()) lanes.add(spec, index === 0);

  const card = el(
    "div",
    {
      class: "card",
      tabindex: "0",
      role: "group",
      "aria-label": "Timeline: plus and minus zoom, the arrows move, and 0 shows it all",
    },
    controls(run),
    lanes.element,
  );
  onKeys(card, {
    "+": () => stretch.zoom(2),
    "=": () => stretch.zoom(2),
    "-": () => stretch.zoom(0.5),
    ArrowLeft: () => stretch.move(-0.25),
    ArrowRight: () => stretch.move(0.25),
    "0": () => stretch.reset(),
  });
  return section("timeline", "Timeline", card);
}

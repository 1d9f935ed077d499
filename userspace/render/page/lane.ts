// One chart of the timeline. All lanes share the stretch, the cursor and the width, so they make one axis.
import uPlot from "uplot";

import { at, type Clock } from "./data.js";
import { el, swatch } from "./dom.js";
import { moment } from "./format.js";
import type { Stretch } from "./stretch.js";
import { colour, onThemeChange } from "./theme.js";

export interface Line {
  name: string;
  colour: string;
  style: "line" | "dashes" | "area" | "steps" | "stack";
}

export interface LaneSpec {
  title: string;
  height: number;
  lines: Line[];
  format: (value: number) => string;
  isBytes?: boolean;
  /** For the stretch that is selected. Its first row is the times. */
  data: () => uPlot.AlignedData;
  /** The least that the scale reaches. */
  top?: () => number;
  draw?: (plot: uPlot) => void;
  /** What to say at the cursor, in place of the lines' values. */
  describe?: (plot: uPlot, time: number) => string;
  click?: (plot: uPlot, time: number) => void;
}

const font = "11px Inter, system-ui, sans-serif";
const scaleWidth = 62;
const second = 1e6;
const timeSteps = [
  ...[1e3, 1e4, 1e5].flatMap((step) => [step, 2 * step, 5 * step]),
  ...[1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800].map((seconds) => seconds * second),
  ...[1, 2, 3, 6, 12, 24, 48, 168, 672, 8736].map((hours) => hours * 3600 * second),
];

/** The next round number, in powers of 1,024 for bytes. */
function roundUp(value: number, isBytes = false): number {
  if (!(value > 0)) return 1;
  const unit = isBytes ? 1024 ** Math.floor(Math.log2(value) / 10) : 1;
  const magnitude = unit * 10 ** Math.floor(Math.log10(value / unit));
  return magnitude * ([1, 1.2, 1.6, 2, 3, 4, 5, 6, 8].find((step) => step * magnitude >= value) ?? 10);
}

function timeAxis(clock: Clock, labelled: boolean): uPlot.Axis {
  const shift =
    clock.kind === "none" ? 0 : clock.origin + (clock.kind === "date" ? clock.utcOffsetSeconds * second : 0);
  return {
    side: 0,
    size: labelled ? 22 : 0,
    gap: 4,
    font,
    space: 100,
    incrs: timeSteps.filter((step) => clock.kind !== "none" || step >= second),
    stroke: () => colour("muted"),
    ticks: { show: false },
    grid: { stroke: () => colour("grid"), width: 1 },
    splits: (_plot, _axis, from, to, step) => {
      const first = Math.ceil((from + shift) / step) * step - shift;
      return Array.from(
        { length: Math.max(Math.floor((to - first) / step) + 1, 0) },
        (_, index) => first + index * step,
      );
    },
    values: (_plot, times, _axis, _space, step) => times.map((time) => (labelled ? moment(clock, time, step) : "")),
  };
}

function seriesOf({ colour: name, style }: Line): uPlot.Series {
  const steps = uPlot.paths.stepped?.({ align: -1 });
  return {
    stroke: () => colour(name),
    width: style === "stack" ? 0 : style === "area" ? 1 : 1.5,
    spanGaps: true,
    points: { show: false },
    ...(style === "dashes" && { dash: [5, 4] }),
    ...(style !== "line" && style !== "dashes" && { fill: () => colour(name) + (style === "stack" ? "" : "2b") }),
    ...((style === "steps" || style === "stack") && steps && { paths: steps }),
  };
}

function valuesAt(plot: uPlot, spec: LaneSpec, time: number): string {
  const times = plot.data[0];
  const index = plot.valToIdx(time);
  const parts = spec.lines.flatMap(({ name, style }, line) => {
    const values = at(plot.data, line + 1);
    // A step ends at its point, and a line's own points may lie between those of the others.
    let known = style === "steps" || style === "stack" ? index + Number((times[index] ?? 0) < time) : index;
    while (known > 0 && typeof values[known] !== "number") --known;
    const value = values[known];
    if (typeof value !== "number") return [];
    const own = style === "stack" ? value - (plot.data[line + 2]?.[known] ?? 0) : value;
    return style === "stack" && own < value / 100 ? [] : [`${name} ${spec.format(own)}`.trim()];
  });
  return parts.join("\n");
}

export class Lanes {
  readonly element = el("div", { class: "lanes" });
  private readonly tip = el("div", { class: "tip", hidden: "" });
  private static groups = 0;
  private readonly syncKey = `lanes-${Lanes.groups++}`;

  constructor(
    private readonly clock: Clock,
    private readonly stretch: Stretch,
  ) {
    this.element.append(this.tip);
  }

  /** `showsTime` puts the axis's labels above it. */
  add(spec: LaneSpec, showsTime = false): void {
    const keys = spec.lines.filter(({ name, style }) => name !== "" && style !== "stack");
    const label = el(
      "div",
      { class: "lane-label" },
      el("h3", { title: spec.title }, spec.title),
      ...keys.map((line) => el("span", {}, swatch(line.colour), line.name)),
    );
    const height = spec.height + (showsTime ? 22 : 0);
    const chart = el("div", {
      class: "lane-chart",
      style: `height: ${height}px`,
      role: "img",
      "aria-label": `${spec.title} over time`,
    });
    this.element.append(el("div", { class: showsTime ? "lane with-time" : "lane" }, label, chart));

    // It has no width until it is in the page.
    let plot: uPlot | undefined;
    new ResizeObserver(() => {
      if (chart.clientWidth === 0) return;
      const size = { width: chart.clientWidth, height };
      if (plot) plot.setSize(size);
      else plot = this.start(spec, { ...size, ...this.options(spec, showsTime) }, chart);
    }).observe(chart);
  }

  private options(spec: LaneSpec, showsTime: boolean): Omit<uPlot.Options, "width" | "height"> {
    return {
      padding: [showsTime ? 0 : 7, 14, 1, 0],
      legend: { show: false },
      series: [{}, ...spec.lines.map(seriesOf)],
      scales: {
        x: { time: false, range: () => [this.stretch.from, this.stretch.to] },
        y: { range: (_plot, _low, high) => [0, roundUp(Math.max(spec.top?.() ?? 0, high), spec.isBytes)] },
      },
      axes: [
        timeAxis(this.clock, showsTime),
        {
          size: scaleWidth,
          gap: 4,
          font,
          space: 1,
          stroke: () => colour("muted"),
          ticks: { show: false },
          grid: { stroke: () => colour("grid"), width: 1 },
          splits: (_plot, _axis, _low, high) => (spec.height > 70 ? [high / 2, high] : [high]),
          values: (_plot, values) => values.map(spec.format),
        },
      ],
      cursor: {
        y: false,
        points: { show: false },
        drag: { x: true, y: false, setScale: false, dist: 4 },
        sync: { key: this.syncKey, filters: { pub: (type) => type === "mousemove" } },
      },
      hooks: {
        draw: [spec.draw ?? (() => undefined)],
        setSelect: [
          (plot) => {
            const { left, width } = plot.select;
            if (width > 0) this.stretch.select(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
          },
        ],
      },
    };
  }

  private start(spec: LaneSpec, options: uPlot.Options, chart: HTMLElement): uPlot {
    const plot = new uPlot(options, spec.data(), chart);
    this.stretch.follow(() => {
      plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
      plot.setData(spec.data());
    });
    onThemeChange(() => plot.redraw(true, true));

    const timeAt = (event: MouseEvent) => plot.posToVal(event.clientX - plot.over.getBoundingClientRect().left, "x");
    plot.over.addEventListener("mousemove", (event) =>
      this.showTip(event, timeAt(event), spec.describe?.(plot, timeAt(event)) ?? valuesAt(plot, spec, timeAt(event))),
    );
    plot.over.addEventListener("mouseleave", () => (this.tip.hidden = true));
    // uPlot swallows the click that ends a drag.
    plot.over.addEventListener("click", (event) => spec.click?.(plot, timeAt(event)));
    plot.over.addEventListener("dblclick", () => this.stretch.reset());
    plot.over.addEventListener(
      "wheel",
      (event) => {
        if (!event.ctrlKey && !event.metaKey) return;
        event.preventDefault();
        this.stretch.zoom(event.deltaY < 0 ? 1.25 : 0.8, timeAt(event));
      },
      { passive: false },
    );
    return plot;
  }

  private showTip(event: MouseEvent, time: number, text: string): void {
    const onRight = event.clientX > innerWidth * 0.7;
    this.tip.textContent = `${moment(this.clock, time)}\n${text}`.trim();
    this.tip.style.cssText = `left: ${event.clientX}px; top: ${event.clientY}px; translate: ${onRight ? "calc(-100% - 12px)" : "12px"} 12px`;
    this.tip.hidden = false;
  }
}

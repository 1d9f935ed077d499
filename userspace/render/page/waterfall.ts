// One pause, in a dialog: its verdict, its phases, and a lane for each thread that it waited for.
import { at, type Pause, type PauseDetail } from "./data.js";
import { button, el, fill, legend, onKeys, prose, swatch, type Child } from "./dom.js";
import { moment, nanoseconds } from "./format.js";
import { endOf } from "./pauses.js";
import type { Run } from "./run.js";
import { sum } from "./stretch.js";
import { factList } from "./table.js";

// In the order of the report's activities.
const activityColours = ["idle", "user", "nap", "runqueue", "throttled", "stolen", "io", "fault", "reclaim"];
const running = 1;

function drawWaterfall(run: Run, detail: PauseDetail, lengthNs: number): Child[] {
  if (detail.phases.length + detail.lanes.length === 0) return [];
  const share = (ns: number) => `${(100 * ns) / Math.max(lengthNs, 1)}%`;
  const bar = (start: number, length: number, colour: string, title: string) =>
    el("i", {
      style: `left: ${share(start)}; width: ${share(length)}; background: var(--${colour})`,
      title: `${title}: ${nanoseconds(length)}`,
    });
  const row = (name: string, depth: number, bars: HTMLElement[], note: string) =>
    el(
      "tr",
      {},
      el("th", { scope: "row", title: name, style: `padding-left: ${Math.min(depth, 8) * 12}px` }, name),
      el("td", {}, el("div", { class: "bars" }, ...bars)),
      el("td", {}, note),
    );

  const phases = detail.phases.map(({ name, depth, start, length }) =>
    row(name, depth, [bar(start ?? 0, length, "phase", name)], nanoseconds(length)),
  );
  const seen = new Set<number>();
  const lanes = detail.lanes.map(({ name, straggler, start, stretches }) => {
    let now = start;
    const bars = stretches.map(([activity, length, more = ""]) => {
      seen.add(activity);
      now += length;
      return bar(
        now - length,
        length,
        activityColours[activity] ?? "idle",
        `${run.report.activities[activity] ?? ""} ${more}`.trim(),
      );
    });
    const ran = sum(stretches.map(([activity, length]) => (activity === running ? length : 0)));
    return row(straggler ? `${name} (last to stop)` : name, 0, bars, `ran ${nanoseconds(ran)}`);
  });
  const axis = el(
    "tr",
    {},
    el("td"),
    el("td", {}, el("div", { class: "ends" }, el("span", {}, "0"), el("span", {}, nanoseconds(lengthNs)))),
    el("td"),
  );
  return [
    el(
      "table",
      { class: "waterfall", "aria-label": "Waterfall" },
      el("thead", {}, axis),
      el("tbody", {}, ...phases),
      el("tbody", {}, ...lanes),
    ),
    legend(
      run.report.activities.flatMap((name, activity) =>
        seen.has(activity) ? [[at(activityColours, activity), name] satisfies [string, string]] : [],
      ),
    ),
    detail.phases.some(({ start }) => start === undefined) &&
      el("p", { class: "note" }, "The log says how long each step took, and not when it began."),
  ];
}

function drawDetail(run: Run, pause: Pause): Child[] {
  const detail = run.jvm.pauseDetails[pause[0]];
  if (!detail) {
    const stretch = run.hasTimes
      ? ` --from ${moment(run.jvm.clock, pause[1] - 1000)} --to ${moment(run.jvm.clock, pause[1] + 1000)}`
      : "";
    return [
      el(
        "p",
        {},
        ...prose(
          `The page holds the details of the longest pauses only. For this one, run \`jvmscope gc FILE --explain --pauses${stretch}\`.`,
        ),
      ),
    ];
  }
  return [
    detail.evidence !== undefined && el("p", { class: "evidence" }, detail.evidence),
    Boolean(detail.advice) && el("p", { class: "advice" }, ...prose(detail.advice ?? "")),
    ...drawWaterfall(run, detail, pause[2]),
    factList(detail.facts),
    detail.account && el("pre", {}, detail.account.join("\n")),
  ];
}

export class PauseDialog {
  private readonly heading = el("h2", { id: "pause-title" });
  private readonly body = el("div", { class: "dialog-body" });
  readonly element = el("dialog", { "aria-labelledby": "pause-title" });
  private index = 0;

  constructor(private readonly run: Run) {
    const buttons = el(
      "span",
      { class: "buttons" },
      button("←", () => this.step(-1), { "aria-label": "The pause before" }),
      button("→", () => this.step(1), { "aria-label": "The pause after" }),
      button("Show on the timeline", () => this.zoomTo()),
      button("Close", () => this.element.close(), { autofocus: "" }),
    );
    fill(this.element, el("div", { class: "dialog-head" }, this.heading, buttons), this.body);
    onKeys(this.element, { ArrowLeft: () => this.step(-1), ArrowRight: () => this.step(1) });
    this.element.addEventListener("click", ({ target }) => {
      if (target === this.element) this.element.close();
    });
  }

  open(pause: Pause): void {
    this.index = this.run.jvm.pauses.indexOf(pause);
    const { colour, name } = this.run.groupOf(pause);
    fill(
      this.heading,
      `${at(this.run.jvm.pauseKinds, pause[3]).name}: ${nanoseconds(pause[2])}`,
      el("small", {}, swatch(colour), `${name}, ended ${endOf(this.run, pause)}`),
    );
    fill(this.body, ...drawDetail(this.run, pause));
    if (!this.element.open) this.element.showModal();
  }

  private step(by: number): void {
    const pause = this.run.jvm.pauses[this.index + by];
    if (pause) this.open(pause);
  }

  private zoomTo(): void {
    const pause = at(this.run.jvm.pauses, this.index);
    const margin = Math.max((2 * pause[2]) / 1000, 2e6);
    this.element.close();
    this.run.stretch.select(this.run.startOf(pause) - margin, pause[1] + margin);
    document.getElementById("timeline")?.scrollIntoView();
  }
}

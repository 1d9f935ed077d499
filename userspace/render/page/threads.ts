// The busiest threads or pools of the stretch, with the columns of `top`.
import { at } from "./data.js";
import { checkbox, el } from "./dom.js";
import { bytesPerSecond, duration, percent } from "./format.js";
import { bytesIndex, cpuOf, timeOf, workWidth, type Run } from "./run.js";
import { slotsIn, spanOf, sumByKey } from "./stretch.js";
import { DataTable, figure, type Cell } from "./table.js";

function statesBar(run: Run, work: number[]): Cell {
  const part = ({ name }: { name: string }, state: number) =>
    el("i", { style: `flex: ${at(work, state)}; background: var(--${name})` });
  return { text: "", draw: () => [el("div", { class: "states" }, ...run.report.states.map(part))] };
}

export function threadTables(run: Run): HTMLElement[] {
  const { jvm, report, stretch } = run;
  if (jvm.byThread.length === 0) return [];
  let byPool = false;
  const table = new DataTable(
    "The busiest",
    [
      { heading: "Thread", isText: true },
      { heading: "CPU time" },
      { heading: "States", isText: true },
      ...report.states.map(({ name, heading, help }) => ({
        heading,
        help: `The share of its time ${help}`,
        colour: name,
      })),
      { heading: "Allocating" },
    ],
    checkbox("By pool", (checked) => {
      byPool = checked;
      show();
    }),
  );

  function show(): void {
    const slots = slotsIn(byPool ? jvm.byPool : jvm.byThread, stretch);
    const span = spanOf(slots);
    const busiest = [...sumByKey(slots, workWidth)]
      .filter(([, work]) => timeOf(work) > 0)
      .sort(([, a], [, b]) => cpuOf(b) - cpuOf(a));
    const rows = busiest.map(([key, work]) => {
      const { name, tid, countsBytes } = byPool
        ? {
            ...at(jvm.pools, key),
            tid: 0,
            countsBytes: jvm.threads.some((thread) => thread.pool === key && thread.countsBytes),
          }
        : at(jvm.threads, key);
      const time = timeOf(work);
      const cells: Cell[] = [
        {
          text: `${name} ${tid || ""}`,
          draw: () => [el("span", { class: "name" }, name), tid !== 0 && el("span", { class: "tid" }, String(tid))],
        },
        figure(cpuOf(work), duration),
        statesBar(run, work),
        ...report.states.map((_, state) => figure(at(work, state) / time, percent)),
        figure(countsBytes ? (at(work, bytesIndex) / (span.to - span.from)) * 1e6 : undefined, bytesPerSecond),
      ];
      return { cells };
    });
    table.show(rows, run.noteOn(span));
  }
  stretch.follow(show);
  return [table.element];
}

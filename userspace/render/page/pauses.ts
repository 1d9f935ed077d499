// The pauses of the stretch: the longest, and their totals.
import { at, type Pause } from "./data.js";
import { swatch } from "./dom.js";
import { count, date, moment, nanoseconds } from "./format.js";
import { countOf, totalNsOf, type Run } from "./run.js";
import { sum } from "./stretch.js";
import { DataTable, figure, link, shareBar, type Cell } from "./table.js";

const mostListed = 1000;
const day = 86_400e6;

function groupCell(run: Run, pause: Pause): Cell {
  const { colour, name } = run.groupOf(pause);
  return { text: name, draw: () => [swatch(colour), name] };
}

export function endOf({ jvm }: Run, pause: Pause): string {
  return (
    (jvm.clock.kind === "date" && jvm.length > day ? `${date(jvm.clock, pause[1])} ` : "") + moment(jvm.clock, pause[1])
  );
}

export function pauseTables(run: Run, open: (pause: Pause) => void): HTMLElement[] {
  if (run.jvm.pauses.length === 0) return [];
  const group = {
    heading: run.jvm.pauseKinds.some(({ verdict }) => verdict !== undefined) ? "Verdict" : "Kind",
    isText: true,
  };
  const longest = new DataTable("The longest", [
    { heading: "Ended", isText: true },
    { heading: "Took" },
    { heading: "Pause", isText: true },
    group,
  ]);
  const totals = new DataTable("In all", [
    { heading: "Pause", isText: true },
    group,
    { heading: "Count" },
    { heading: "Total" },
    { heading: "Share" },
  ]);

  run.stretch.follow(() => {
    const pauses = run.pauses().sort((a, b) => b[2] - a[2]);
    const nameCell = (pause: Pause) => ({ text: at(run.jvm.pauseKinds, pause[3]).name });
    longest.show(
      pauses.slice(0, mostListed).map((pause) => ({
        cells: [
          link(endOf(run, pause), () => open(pause), pause[1]),
          figure(pause[2], nanoseconds),
          nameCell(pause),
          groupCell(run, pause),
        ],
      })),
    );

    const kinds = new Map<number, { first: Pause; number: number; totalNs: number }>();
    for (const pause of pauses) {
      const kind = kinds.get(pause[3]) ?? { first: pause, number: 0, totalNs: 0 };
      kind.number += countOf(pause);
      kind.totalNs += totalNsOf(pause);
      kinds.set(pause[3], kind);
    }
    const allNs = Math.max(sum(pauses.map(totalNsOf)), 1);
    const isRough = !run.stretch.isWhole && pauses.some((pause) => countOf(pause) > 1);
    totals.show(
      [...kinds.values()]
        .sort((a, b) => b.totalNs - a.totalNs)
        .map(({ first, number, totalNs }) => ({
          cells: [
            nameCell(first),
            groupCell(run, first),
            figure(number, count),
            figure(totalNs, nanoseconds),
            shareBar(totalNs / allNs),
          ],
        })),
      isRough ? "The page holds short pauses in groups, so some of these may lie just outside the stretch." : "",
    );
  });
  return [longest.element, totals.element];
}

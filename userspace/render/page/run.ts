// One JVM's data with the stretch that is selected, and the figures of that stretch which several parts of the page use.
import { at, Flow, type Jvm, type Pause, type Report } from "./data.js";
import { moment } from "./format.js";
import { slotsIn, spanOf, Stretch, sum, sumByKey, type Span } from "./stretch.js";

/** Indexes into the amounts of a thread or pool. */
export const State = { user: 0, system: 1, lock: 5, wait: 6, sleep: 7, count: 10 } as const;
export const bytesIndex = State.count;
export const workWidth = State.count + 1;

export const isIdle = (state: number): boolean => state === State.wait || state === State.sleep;
export const cpuOf = (work: number[]): number => at(work, State.user) + at(work, State.system);
export const timeOf = (work: number[]): number => sum(work.slice(0, State.count));
export const workingTimeOf = (work: number[]): number => timeOf(work) - at(work, State.wait) - at(work, State.sleep);

export class Run {
  readonly stretch: Stretch;
  /** The threads' own counters are exact, where there are any. */
  readonly allocationFlow: number | undefined;

  constructor(
    readonly report: Report,
    readonly jvm: Jvm,
  ) {
    this.stretch = new Stretch(jvm.length);
    const flows = sumByKey(jvm.flows, 2);
    this.allocationFlow = [Flow.allocatedByThreads, Flow.allocatedBetweenCollections].find(
      (flow) => this.hasTimes && flows.has(flow),
    );
  }

  get hasTimes(): boolean {
    return this.jvm.clock.kind !== "none";
  }

  /** Those that touch the stretch. */
  pauses(): Pause[] {
    const { from, to } = this.stretch;
    return this.jvm.pauses.filter((pause) => pause[1] >= from && this.startOf(pause) <= to);
  }

  startOf([, end, lengthNs]: Pause): number {
    return this.hasTimes ? end - lengthNs / 1000 : end;
  }

  /** What a pause is coloured by: its verdict, or for want of one, its kind. */
  groupOf(pause: Pause): { colour: string; name: string } {
    const { name, isGc, verdict } = at(this.jvm.pauseKinds, pause[3]);
    if (verdict !== undefined) return { colour: verdict, name: verdict };
    if (!isGc) return { colour: "vm_operation", name: "other safepoint" };
    return name.startsWith("Full") ? { colour: "full", name: "full GC" } : { colour: "gc_work", name: "GC" };
  }

  pools(): { work: Map<number, number[]>; span: Span } {
    const slots = slotsIn(this.jvm.byPool, this.stretch);
    return { work: sumByKey(slots, workWidth), span: spanOf(slots) };
  }

  /** Says so if figures are of a span that differs noticeably from the stretch. */
  noteOn(span: Span): string {
    const { from, to, width, isWhole } = this.stretch;
    if (isWhole || Math.abs(span.from - from) + Math.abs(span.to - to) < width / 20) return "";
    return `These figures are of ${moment(this.jvm.clock, span.from)} to ${moment(this.jvm.clock, span.to)}, the nearest that the page holds.`;
  }
}

export const countOf = (pause: Pause): number => pause[4] ?? 1;
export const totalNsOf = (pause: Pause): number => pause[5] ?? pause[2];

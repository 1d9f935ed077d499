// The stretch of the run that is selected. The timeline shows it, and every figure that has a time is of it.
import { at, type Slot } from "./data.js";

const shortest = 1000;

export interface Span {
  readonly from: number;
  readonly to: number;
}

export class Stretch implements Span {
  from = 0;
  to: number;
  readonly length: number;
  private readonly listeners: (() => void)[] = [];

  constructor(length: number) {
    this.to = this.length = Math.max(length, shortest);
  }

  get width(): number {
    return this.to - this.from;
  }

  get isWhole(): boolean {
    return this.width >= this.length;
  }

  /** Calls `show` now, and after each change. */
  follow(show: () => void): void {
    this.listeners.push(show);
    show();
  }

  select(from: number, to: number): void {
    const width = Math.round(Math.min(Math.max(to - from, shortest), this.length));
    this.from = Math.round(Math.min(Math.max(from, 0), this.length - width));
    this.to = this.from + width;
    for (const show of this.listeners) show();
  }

  reset(): void {
    this.select(0, this.length);
  }

  zoom(factor: number, around = (this.from + this.to) / 2): void {
    this.select(around - (around - this.from) / factor, around + (this.to - around) / factor);
  }

  move(widths: number): void {
    this.select(this.from + widths * this.width, this.to + widths * this.width);
  }
}

/** A slot cannot be divided. So these are the slots that lie mostly in the span, or if none does, those that touch it. */
export function slotsIn(slots: Slot[], { from, to }: Span): Slot[] {
  const within = slots.filter(({ start, end }) => start + end >= 2 * from && start + end <= 2 * to);
  return within.length > 0 ? within : slots.filter(({ start, end }) => end > from && start < to);
}

export function spanOf(slots: Slot[]): Span {
  return { from: slots[0]?.start ?? 0, to: slots.at(-1)?.end ?? 0 };
}

/** The `width` amounts of each key, added up. */
export function sumByKey(slots: Slot[], width: number): Map<number, number[]> {
  const sums = new Map<number, number[]>();
  for (const { cells } of slots) {
    for (let cell = 0; cell < cells.length; cell += width + 1) {
      const sum = sums.get(at(cells, cell));
      if (!sum) sums.set(at(cells, cell), cells.slice(cell + 1, cell + 1 + width));
      else for (let i = 0; i < width; ++i) sum[i] = at(sum, i) + at(cells, cell + 1 + i);
    }
  }
  return sums;
}

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** A gauge's last value up to that time, if it had one. */
export function gaugeAt(points: number[], time: number): number | undefined {
  let index = points.length - 2;
  while (index >= 0 && at(points, index) > time) index -= 2;
  return points[index + 1];
}

// The sampled stacks of a stretch, or of two runs together, and the tree that a flame graph draws of them.
import { at, frameKinds, type Flames, type FrameKind, type Slot, type Unit } from "./data.js";
import { sumByKey } from "./stretch.js";

export interface Frame {
  name: string;
  kind: FrameKind;
}

export interface Stack {
  /** Its thread or pool, and then its frames from the root. */
  frames: Frame[];
  weight: number;
  count: number;
  /** Of the earlier run of two. */
  isBefore: boolean;
}

export interface Profile {
  unit: Unit;
  stacks: Stack[];
}

/** Frames of one name and kind are one object, even across runs. */
const knownFrames = new Map<string, Frame>();

export class StackReader {
  private readonly frames: Frame[];
  private readonly paths = new Map<number, Frame[]>();

  constructor(private readonly flames: Flames) {
    this.frames = flames.names.map((name, index) => {
      const kind = at(frameKinds, at(flames.kinds, index));
      const frame = knownFrames.get(`${kind} ${name}`) ?? { name, kind };
      knownFrames.set(`${kind} ${name}`, frame);
      return frame;
    });
  }

  read(samples: Slot[], isBefore = false): Stack[] {
    return Array.from(sumByKey(samples, 2), ([call, [weight = 0, count = 0]]) => ({
      frames: this.pathTo(call),
      weight,
      count,
      isBefore,
    }));
  }

  private pathTo(leaf: number): Frame[] {
    let path = this.paths.get(leaf);
    if (path) return path;
    path = [];
    for (let call = leaf; call !== 0; call = at(this.flames.callers, call))
      path.push(at(this.frames, at(this.flames.frames, call)));
    this.paths.set(leaf, path.reverse());
    return path;
  }
}

export class Totals {
  weight = 0;
  count = 0;
  weightBefore = 0;
  countBefore = 0;

  add({ weight, count, isBefore }: Stack): void {
    if (isBefore) {
      this.weightBefore += weight;
      this.countBefore += count;
    } else {
      this.weight += weight;
      this.count += count;
    }
  }

  shareOf(all: Totals): number {
    return this.weight / (all.weight || 1);
  }

  shareBeforeOf(all: Totals): number {
    return this.weightBefore / (all.weightBefore || 1);
  }

  /** The change in its share, or 0 if that is within three standard errors of sampling. */
  changeIn(all: Totals): number {
    const change = this.shareOf(all) - this.shareBeforeOf(all);
    const pooled = (this.shareOf(all) + this.shareBeforeOf(all)) / 2;
    return change ** 2 > 9 * pooled * (1 - pooled) * (1 / all.count + 1 / all.countBefore) ? change : 0;
  }
}

export function totalOf(stacks: Stack[]): Totals {
  const totals = new Totals();
  for (const stack of stacks) totals.add(stack);
  return totals;
}

export interface Shape {
  reversed: boolean;
  split: boolean;
}

/** Its callees are worked out only when they are asked for, and most are too narrow to be drawn. */
export class Call extends Totals {
  private stacks: Stack[] = [];
  private known: Call[] | undefined;

  private constructor(
    readonly frame: Frame,
    readonly caller: Call | undefined,
    readonly depth: number,
    private readonly shape: Shape,
  ) {
    super();
  }

  static root(stacks: Stack[], shape: Shape): Call {
    const root = new Call({ name: "all", kind: "marker" }, undefined, 0, shape);
    for (const stack of stacks) root.add(stack);
    return root;
  }

  override add(stack: Stack): void {
    super.add(stack);
    this.stacks.push(stack);
  }

  get callees(): Call[] {
    if (this.known) return this.known;
    const callees = new Map<Frame, Call>();
    for (const stack of this.stacks) {
      const frame = this.frameAfter(stack.frames);
      if (!frame) continue;
      let callee = callees.get(frame);
      if (!callee) callees.set(frame, (callee = new Call(frame, this, this.depth + 1, this.shape)));
      callee.add(stack);
    }
    this.stacks = [];
    return (this.known = [...callees.values()].sort((a, b) => (a.frame.name < b.frame.name ? -1 : 1)));
  }

  private frameAfter(frames: Frame[]): Frame | undefined {
    const { reversed, split } = this.shape;
    if (split && this.depth === 0) return frames[0];
    const level = split ? this.depth : this.depth + 1;
    return level < frames.length ? frames[reversed ? frames.length - level : level] : undefined;
  }
}

/** Adds the stacks up by a name of each, the heaviest first. Those without one are left out. */
export function totalsBy(stacks: Stack[], nameOf: (frames: Frame[]) => string | undefined): [string, Totals][] {
  const all = new Map<string, Totals>();
  for (const stack of stacks) {
    const name = nameOf(stack.frames);
    if (name === undefined) continue;
    const totals = all.get(name) ?? new Totals();
    totals.add(stack);
    all.set(name, totals);
  }
  return [...all].sort(([, a], [, b]) => b.weight - a.weight);
}

export function lastOfKind(frames: Frame[], ...kinds: FrameKind[]): string | undefined {
  return frames.findLast(({ kind }) => kinds.includes(kind))?.name;
}

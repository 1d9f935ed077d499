// A flame graph with its controls and its table of methods: of one run, or of what changed between two.
import { at, type Flames, type Slot } from "./data.js";
import { button, checkbox, choice, el, legend, searchBox } from "./dom.js";
import { FlameGraph, type Look } from "./flame_graph.js";
import { amount, count, percent } from "./format.js";
import {
  Call,
  lastOfKind,
  StackReader,
  totalOf,
  totalsBy,
  type Frame,
  type Profile,
  type Shape,
  type Totals,
} from "./stacks.js";
import { DataTable, figure, link, shareBar, type Column, type Row } from "./table.js";

const mostMethods = 500;
const eventTitles = new Map([
  ["cpu", "CPU time"],
  ["wall", "Wall time"],
  ["offcpu", "Time off the CPU"],
  ["lock", "Lock time"],
  ["alloc", "Allocation"],
]);

export interface ProfileSource {
  events: string[];
  isDifference: boolean;
  read: (event: string) => Profile;
}

/** `choose` picks the slots that count. */
export function profilesOf(
  flames: Flames,
  choose: (slots: Slot[]) => Slot[] = (slots) => slots,
  isBefore = false,
): ProfileSource {
  const reader = new StackReader(flames);
  const names = flames.events.map(({ name }) => name);
  return {
    events: [...new Set([...[...eventTitles.keys()].filter((name) => names.includes(name)), ...names])],
    isDifference: false,
    read: (event) => {
      const { unit, samples } = at(flames.events, names.indexOf(event));
      return { unit, stacks: reader.read(choose(samples), isBefore) };
    },
  };
}

export function differencesOf(earlier: Flames, later: Flames): ProfileSource {
  const before = profilesOf(earlier, undefined, true);
  const after = profilesOf(later);
  return {
    events: after.events.filter((event) => before.events.includes(event)),
    isDifference: true,
    read: (event) => {
      const { unit, stacks } = after.read(event);
      return { unit, stacks: stacks.concat(before.read(event).stacks) };
    },
  };
}

function plainLook({ unit }: Profile, all: Totals): Look {
  return {
    widthOf: (call) => call.weight,
    // Neighbours differ a little, and a method keeps its shade.
    colourOf: ({ frame }) => [`frame-${frame.kind}`, 0.7 + 0.075 * (frame.name.length % 5)],
    describe: (call) =>
      `${percent(call.shareOf(all))} · ${amount[unit](call.weight)} · ${call.frame.kind === "owner" ? "held by " : ""}${call.frame.name}`,
  };
}

function differenceLook({ unit }: Profile, all: Totals): Look {
  return {
    widthOf: (call) => call.shareOf(all) + call.shareBeforeOf(all),
    colourOf: (call) => {
      const change = call.changeIn(all) / (call.shareOf(all) + call.shareBeforeOf(all));
      return change ? [change > 0 ? "more" : "less", 0.35 + 0.65 * Math.abs(change)] : ["frame-marker", 0.7];
    },
    describe: (call) =>
      `${percent(call.shareBeforeOf(all))} → ${percent(call.shareOf(all))} · ${amount[unit](call.weightBefore)} → ${amount[unit](call.weight)} · ${call.frame.name}`,
  };
}

/** Any part of a name in any case, or a regular expression between slashes. */
function matcher(text: string): (frame: Frame) => boolean {
  let test = (name: string) => name.toLowerCase().includes(text.toLowerCase());
  try {
    const pattern = /^\/.+\/$/.test(text) && new RegExp(text.slice(1, -1));
    if (pattern) test = (name) => pattern.test(name);
  } catch {
    // It is still being typed, or was meant literally.
  }
  const known = new Map<Frame, boolean>();
  return (frame) => known.get(frame) ?? known.set(frame, test(frame.name)).get(frame) === true;
}

export class ProfileView {
  readonly elements: HTMLElement[];
  private readonly shape: Shape = { reversed: false, split: false };
  private readonly zoomOut = button("Zoom out", () => this.graph.zoomOut());
  private readonly graph = new FlameGraph((isZoomed) => (this.zoomOut.hidden = !isZoomed));
  private readonly search = searchBox("Search frames", () => this.highlight());
  private readonly found = el("output", { class: "hint" });
  private readonly methods: DataTable;
  private event: string;
  private profile: Profile = { unit: "events", stacks: [] };

  constructor(private readonly source: ProfileSource) {
    this.event = at(source.events, 0);
    const reshape = (part: keyof Shape) => (checked: boolean) => {
      this.shape[part] = checked;
      this.graph.zoomOut();
      this.update();
    };
    const events = choice(
      "Event",
      source.events.map((event) => eventTitles.get(event) ?? event),
      (index) => {
        this.event = at(source.events, index);
        this.update();
      },
    );
    const head = el(
      "div",
      { class: "card-head" },
      events,
      checkbox("Reverse", reshape("reversed")),
      checkbox("By thread", reshape("split")),
      this.zoomOut,
      this.found,
      this.search,
    );
    const key = source.isDifference
      ? legend([
          ["more", "a larger share"],
          ["less", "a smaller share"],
          ["frame-marker", "within sampling error"],
        ])
      : legend([
          ["frame-java", "Java"],
          ["frame-native", "native"],
          ["frame-kernel", "kernel"],
          ["frame-class", "class"],
          ["frame-owner", "holder of the lock"],
        ]);
    const figures: Column[] = source.isDifference
      ? [{ heading: "Before" }, { heading: "After" }, { heading: "Change", help: "In percentage points" }]
      : [{ heading: "Share" }, { heading: "Own" }, { heading: "Count" }];
    this.methods = new DataTable(
      source.isDifference ? "Methods whose own share changed" : "Methods, by their own weight",
      [...figures, { heading: "Method", isText: true }],
    );
    this.methods.element.classList.add("wide");
    this.elements = [el("div", { class: "card wide" }, head, this.graph.element, key), this.methods.element];
  }

  update(): void {
    this.profile = this.source.read(this.event);
    const root = Call.root(this.profile.stacks, { ...this.shape });
    this.graph.show(root, (this.source.isDifference ? differenceLook : plainLook)(this.profile, root));
    this.methods.show(this.methodRows(root), "These are estimates, from samples.");
    this.highlight();
  }

  private methodRows(all: Totals): Row[] {
    const methods = totalsBy(this.profile.stacks, (frames) => lastOfKind(frames, "java", "native", "kernel", "marker"));
    const nameCell = (name: string) =>
      link(name, () => {
        this.search.value = name;
        this.highlight();
        this.search.focus();
      });
    if (!this.source.isDifference) {
      return methods.slice(0, mostMethods).map(([name, own]) => ({
        cells: [
          shareBar(own.shareOf(all)),
          figure(own.weight, amount[this.profile.unit]),
          figure(own.count, count),
          nameCell(name),
        ],
      }));
    }
    const changed = methods
      .filter(([, own]) => own.changeIn(all) !== 0)
      .sort(([, a], [, b]) => b.changeIn(all) - a.changeIn(all));
    const points = (change: number) => `${change > 0 ? "+" : "−"}${Math.abs(100 * change).toFixed(1)}`;
    return changed.slice(0, mostMethods).map(([name, own]) => ({
      cells: [
        shareBar(own.shareBeforeOf(all)),
        shareBar(own.shareOf(all)),
        figure(own.changeIn(all), points),
        nameCell(name),
      ],
    }));
  }

  private highlight(): void {
    const matches = this.search.value === "" ? undefined : matcher(this.search.value);
    this.graph.highlight(matches);
    this.found.value = "";
    if (!matches) return;
    const all = totalOf(this.profile.stacks);
    const found = totalOf(
      this.profile.stacks.filter(({ frames }) =>
        frames.some((frame, index) => (index > 0 || this.shape.split) && matches(frame)),
      ),
    );
    this.found.value = `${this.source.isDifference ? `${percent(found.shareBeforeOf(all))} → ` : ""}${percent(found.shareOf(all))} matched`;
  }
}

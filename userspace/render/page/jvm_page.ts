// Everything about one JVM, from its findings down.
import type { Finding, Jvm, Pause, Report } from "./data.js";
import { button, el, fill, section, type Child } from "./dom.js";
import { findingsSection } from "./findings.js";
import { date, duration, moment, zone } from "./format.js";
import { pauseTables } from "./pauses.js";
import { profilesOf, ProfileView } from "./profile.js";
import { Run } from "./run.js";
import { slotsIn } from "./stretch.js";
import { viewTable } from "./table.js";
import { threadTables } from "./threads.js";
import { tiles } from "./tiles.js";
import { timelineSection } from "./timeline.js";
import { allocationTables, classLoading, lockTables } from "./topics.js";
import { PauseDialog } from "./waterfall.js";

export interface Page {
  title: string;
  facts: string[];
  /** What stays in view beside the links to the sections. */
  status?: HTMLElement;
  content: Child[];
}

export function factsOf(jvm: Jvm): string[] {
  const { clock, length } = jvm;
  return [
    jvm.pid === 0 ? "" : `pid ${jvm.pid}`,
    jvm.version && `JDK ${jvm.version}`,
    jvm.collector,
    clock.kind === "date" ? `${date(clock, 0)} ${moment(clock, 0, 1e6)} ${zone(clock)}` : "",
    clock.kind === "none" ? "no time stamps" : duration(length),
  ].filter((fact) => fact !== "");
}

function stretchStatus({ jvm, stretch, hasTimes }: Run): HTMLElement {
  const label = el("output", { "aria-label": "Selected stretch" });
  const reset = button("Show all", () => stretch.reset());
  const marker = el("i");
  const status = el("div", { class: "stretch" }, label, el("span", { class: "extent" }, marker), reset);
  stretch.follow(() => {
    const [from, to] = [stretch.from, stretch.to].map((time) => moment(jvm.clock, time, stretch.width / 10));
    fill(label, `${from ?? ""} – ${to ?? ""}`, hasTimes && ` (${duration(stretch.width)})`);
    marker.style.cssText = `left: ${(100 * stretch.from) / stretch.length}%; width: ${(100 * stretch.width) / stretch.length}%`;
    status.hidden = stretch.isWhole;
  });
  return status;
}

export function jvmPage(report: Report, jvm: Jvm): Page {
  const run = new Run(report, jvm);
  const dialog = new PauseDialog(run);
  const open = (pause: Pause) => dialog.open(pause);
  const profiles = profilesOf(jvm.flames, (slots) => slotsIn(slots, run.stretch));
  const profile = profiles.events.length > 0 ? new ProfileView(profiles) : undefined;
  run.stretch.follow(() => profile?.update());

  const topics = new Map<string, { title: string; cards: HTMLElement[] }>([
    ["threads", { title: "Threads", cards: threadTables(run) }],
    ["pauses", { title: "Pauses", cards: pauseTables(run, open) }],
    ["profile", { title: "Profile", cards: profile?.elements ?? [] }],
    ["locks", { title: "Locks", cards: lockTables(run, profiles) }],
    ["allocation", { title: "Allocation", cards: allocationTables(run, profiles) }],
    ["classes", { title: "Class loading", cards: classLoading(run) }],
  ]);
  for (const { id, title, tables } of jvm.sections) {
    const note = el("p", { class: "hint wide" }, "The figures below are of the whole run.");
    run.stretch.follow(() => (note.hidden = run.stretch.isWhole));
    topics.set(id, { title, cards: [...(topics.get(id)?.cards ?? []), note, ...tables.map(viewTable)] });
  }
  const sections = [...topics]
    .filter(([, { cards }]) => cards.length > 0)
    .map(([id, { title, cards }]) => section(id, title, el("div", { class: "cards" }, ...cards)));

  const leadFrom = (finding: Finding): Child => {
    const pause = finding.pause !== undefined && jvm.pauses.find(([number]) => number === finding.pause);
    if (pause) return button("Open the pause", () => open(pause), { class: "link lead" });
    const topic = topics.get(finding.section ?? "");
    return (
      topic && topic.cards.length > 0 && el("a", { href: `#${finding.section ?? ""}`, class: "lead" }, topic.title)
    );
  };
  return {
    title: jvm.name || report.title,
    facts: factsOf(jvm),
    status: stretchStatus(run),
    content: [
      jvm.limitation !== "" && el("p", { class: "warning" }, `Limited: ${jvm.limitation}.`),
      findingsSection(jvm.findings, "Nothing that was measured stands out.", leadFrom),
      tiles(run),
      timelineSection(run, open),
      ...sections,
      dialog.element,
    ],
  };
}

// Reads the page's data, and shows one of its views: a JVM, the differences between two, or a flame graph alone.
import "uplot/dist/uPlot.min.css";
import "./colours.css";
import "./style.css";

import { at, type Flames, type Report } from "./data.js";
import { choice, el, fill, section } from "./dom.js";
import { findingsSection } from "./findings.js";
import { factsOf, jvmPage, type Page } from "./jvm_page.js";
import { differencesOf, profilesOf, ProfileView, type ProfileSource } from "./profile.js";
import { viewTable } from "./table.js";
import { followSystemTheme, themeButton } from "./theme.js";

function profileSection(source: ProfileSource): HTMLElement | undefined {
  if (source.events.length === 0) return undefined;
  const view = new ProfileView(source);
  view.update();
  return section("profile", "Profile", el("div", { class: "cards" }, ...view.elements));
}

function flamePage(report: Report, flames: Flames): Page {
  return {
    title: report.title,
    facts: [],
    content: [profileSection(profilesOf(flames)) ?? el("p", { class: "warning" }, "There are no samples.")],
  };
}

function differencePage(report: Report, { findings, id, title, tables }: NonNullable<Report["differences"]>): Page {
  const [before, after] = [at(report.jvms, 0), at(report.jvms, 1)];
  return {
    title: report.title,
    facts: [`before: ${factsOf(before).join(", ")}`, `after: ${factsOf(after).join(", ")}`],
    content: [
      findingsSection(
        findings,
        "No total rose notably, and the second run has no finding that the first lacks.",
        () => undefined,
      ),
      tables.length > 0 && section(id, title, el("div", { class: "cards" }, ...tables.map(viewTable))),
      profileSection(differencesOf(before.flames, after.flames)),
    ],
  };
}

function viewsOf(report: Report): { name: string; make: () => Page }[] {
  const { flames, differences } = report;
  if (flames) return [{ name: "", make: () => flamePage(report, flames) }];
  const jvms = report.jvms.map((jvm, index) => ({
    name: differences ? `${index === 0 ? "Before" : "After"}: ${jvm.name}` : `${jvm.pid} ${jvm.name}`,
    make: () => jvmPage(report, jvm),
  }));
  return differences ? [{ name: "Differences", make: () => differencePage(report, differences) }, ...jvms] : jvms;
}

function start(report: Report): void {
  const views = viewsOf(report);
  const pages = new Map<number, Page>();
  const heading = el("div");
  const links = el("nav", { "aria-label": "Sections" });
  const status = el("div");
  const main = el("main");

  const show = (index: number) => {
    const page = pages.get(index) ?? at(views, index).make();
    pages.set(index, page);
    document.title = `${page.title} · jvmscope`;
    fill(
      heading,
      el("h1", {}, page.title),
      el("ul", { class: "chips" }, ...page.facts.map((fact) => el("li", {}, fact))),
    );
    fill(main, ...report.losses.map((loss) => el("p", { class: "warning" }, `Lost: ${loss}`)), ...page.content);
    fill(status, page.status);
    fill(
      links,
      ...[...main.querySelectorAll("section")].map(({ id, firstChild }) =>
        el("a", { href: `#${id}` }, firstChild?.textContent ?? ""),
      ),
    );
  };
  const picker =
    views.length > 1 &&
    choice(
      "View",
      views.map(({ name }) => name),
      show,
    );
  document.body.prepend(
    el("div", { class: "bar" }, el("b", {}, "jvmscope"), links, status, themeButton()),
    el("header", {}, heading, picker),
    main,
  );
  show(0);
}

followSystemTheme();
start(JSON.parse(document.getElementById("data")?.textContent ?? "") as Report);

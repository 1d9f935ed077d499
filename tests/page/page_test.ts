// Drives the pages of a recording, a GC log, a comparison and a profile, as a reader would.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";

import type { Browser, Locator, Page } from "playwright-core";

import { jvmscope, launchBrowser, objectsOf, record, withPage } from "./support.js";

const hostile = "</script><img src=x onerror=alert(1)><!--";
const skip = process.getuid?.() !== 0 && process.env.CI !== "true" && "loading BPF programs needs root";

const text = async (locator: Locator) => (await locator.textContent()) ?? "";
const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();

async function pausesShown(page: Page): Promise<number> {
  const tile = await text(page.locator(".tiles > div", { hasText: "Stopped" }));
  return Number(/in ([\d,]+) pause/.exec(tile)?.[1]?.replace(",", ""));
}

/** The percentages that a search of the flame graph gives. */
async function matched(page: Page, wanted: string): Promise<number[]> {
  await page.getByLabel("Search frames").fill(wanted);
  return Array.from((await text(page.locator("#profile output"))).matchAll(/[\d.]+/g), Number);
}

async function firstLane(page: Page): Promise<(across: number) => [number, number]> {
  const lane = page.locator(".u-over").first();
  await lane.hover();
  const box = (await lane.boundingBox()) ?? assert.fail("the lane is not shown");
  return (across) => [box.x + across * box.width, box.y + box.height / 2];
}

async function drag(page: Page, from: number, to: number): Promise<void> {
  const point = await firstLane(page);
  await page.mouse.move(...point(from));
  await page.mouse.down();
  await page.mouse.move(...point(to), { steps: 4 });
  await page.mouse.up();
}

/** By keyboard. */
async function centreOnFullCollection(page: Page): Promise<void> {
  await page.locator("#pauses input").first().fill("System.gc");
  await page.locator("#pauses td button").first().press("Enter");
  await page.getByRole("button", { name: "Show on the timeline" }).press("Enter");
}

let folder = "";
let browser: Browser;
const file = (name: string) => join(folder, name);

/** A test of the page that a command writes. Its files are those of the folder. */
function itsPage(command: string, name: string, act: (page: Page) => Promise<void>): void {
  void it(name, async () => {
    jvmscope(...command.split(" ").map((word) => (word.includes(".") ? file(word) : word)), "-o", file("page.html"));
    await withPage(browser, file("page.html"), act);
  });
}

void describe("the page", { skip }, () => {
  before(async () => {
    folder = mkdtempSync(join(tmpdir(), "jvmscope-page-"));
    await record(file("both.jvms"), [`first 2500 ${hostile}`, "gc", "second 2500 later"]);
    await record(file("first.jvms"), ["first 2000 worker", "gc"]);
    await record(file("counted.jvms"), ["second 300 worker"], "--exact", "--counters", "page-faults");
    browser = await launchBrowser();
  });
  after(async () => {
    rmSync(folder, { recursive: true });
    await browser.close();
  });

  itsPage("report both.jvms", "has the figures of `gc`, and shows a hostile name as typed", async (page) => {
    assert.equal(await text(page.locator("h1")), "Service");
    assert.equal(await text(page.locator("h2").first()), "Findings");
    assert.equal(await pausesShown(page), objectsOf("pause", "gc", file("both.jvms")).length);
    assert.ok((await page.locator("#threads .name").allInnerTexts()).includes(hostile));
    assert.equal(await page.locator("img").count(), 0);
    const sections = await page.locator("nav a").allInnerTexts();
    for (const name of ["Allocation", "Class loading", "Card scanning", "NUMA", "Environment"])
      assert.ok(sections.includes(name), name);
    assert.ok(!sections.includes("Counters"), "nothing was counted");
  });

  itsPage("report both.jvms", "filters the threads, the pauses and the flame graph to a stretch", async (page) => {
    const all = await pausesShown(page);
    for (const half of ["firstHalf", "secondHalf"]) assert.ok(((await matched(page, half))[0] ?? 0) > 10, half);

    // However slow the machine was, the full collection lies between the halves.
    await centreOnFullCollection(page);
    await drag(page, 0.01, 0.3);
    assert.ok((await pausesShown(page)) < all / 2);
    assert.equal(await text(page.locator("#threads .name").first()), hostile);
    assert.deepEqual(await matched(page, "secondHalf"), [0]);
    assert.ok(((await matched(page, "/first.alf$/"))[0] ?? 0) > 50);

    await press(page, "Show all");
    assert.equal(await pausesShown(page), all);
  });

  itsPage("report both.jvms", "zooms by keyboard, and draws the waterfall of a pause that is clicked", async (page) => {
    const stretch = page.getByLabel("Selected stretch");
    await page.getByRole("group", { name: /^Timeline/ }).press("+");
    const middle = await stretch.innerText();
    await page.keyboard.press("ArrowRight");
    assert.notEqual(await stretch.innerText(), middle);
    await page.keyboard.press("0");
    assert.ok(await stretch.isHidden());

    await centreOnFullCollection(page);
    for (let i = 0; i < 8; ++i) await press(page, "Zoom in");
    await page.mouse.click(...(await firstLane(page))(0.5));
    const dialog = await page.getByRole("dialog").innerText();
    for (const part of ["Full (System.gc())", "Reaching the safepoint", "Mark live objects", "VM Thread", "GC Thread#"])
      assert.ok(dialog.includes(part), dialog);
    await page.keyboard.press("Escape");
    assert.ok(await page.getByRole("dialog").isHidden());
  });

  itsPage("report both.jvms", "is dark when the system is, or when asked", async (page) => {
    const brightness = () =>
      page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)?.[0]));
    assert.ok((await brightness()) > 200);
    await page.emulateMedia({ colorScheme: "dark" });
    await page.locator("html.dark").waitFor();
    assert.ok((await brightness()) < 50);
    await press(page, "Switch between light and dark");
    assert.ok((await brightness()) > 200);
  });

  itsPage("report counted.jvms", "has a lane for a counter, and the census of `alloc`", async (page) => {
    assert.ok(await page.getByRole("img", { name: "page-faults over time" }).isVisible());
    assert.match(await page.locator("#counters").innerText(), /page-faults/);
    const arrays = objectsOf<{ name: string; count: number }>("class", "alloc", file("counted.jvms")).find(
      ({ name }) => name === "long[]",
    );
    const shown = (await page.locator("#allocation").innerText()).replaceAll(",", "");
    assert.ok(arrays && arrays.count > 1000 && shown.includes(String(arrays.count)), shown);
  });

  itsPage("report both.jvms.log", "shows the pauses that a GC log has, and nothing that it lacks", async (page) => {
    const logged = readFileSync(file("both.jvms.log"), "utf8").match(/ Pause .*ms$/gm) ?? [];
    assert.equal(await pausesShown(page), logged.length);
    assert.deepEqual(await page.locator("nav a").allInnerTexts(), [
      "Findings",
      "Timeline",
      "Pauses",
      "Class loading",
      "Collector",
      "Environment",
    ]);
    await drag(page, 0.5, 0.75);
    assert.ok((await pausesShown(page)) < logged.length);
    await press(page, "Show all");
    await page.locator("#pauses td button").first().click();
    assert.match(await page.getByRole("dialog").innerText(), /line of the log/);
  });

  itsPage("report first.jvms both.jvms", "compares two recordings, with a differential flame graph", async (page) => {
    assert.equal(await text(page.locator("h1")), "first.jvms → both.jvms");
    assert.match(await page.locator("#differences").innerText(), /long\[\]/);
    const [earlier = NaN, later = NaN] = await matched(page, "secondHalf");
    assert.ok(earlier === 0 && later > 10, `${earlier} to ${later}`);
    assert.match(await page.locator("#profile tbody").innerText(), /\+[\d.]+\s+Service\.secondHalf/);

    await page.getByLabel("View", { exact: true }).selectOption("After: both.jvms");
    assert.ok((await page.locator("#threads .name").allInnerTexts()).includes(hostile));
    await drag(page, 0.2, 0.6);
    assert.ok(await page.getByLabel("Selected stretch").isVisible());
    await press(page, "Show all");
    await page.locator("#pauses td button").first().click();
    assert.match(await page.getByRole("dialog").innerText(), /VM Thread/);
  });

  itsPage(
    "profile both.jvms --java-threads -t",
    "can be a flame graph alone, which splits, reverses and zooms",
    async (page) => {
      assert.deepEqual(await page.locator("h2").allInnerTexts(), ["Profile"]);
      const stacks = objectsOf<{ frames: string[]; total_ns: number }>(
        "profile_stack",
        "profile",
        file("both.jvms"),
        "--java-threads",
      );
      const weight = (wanted: string) =>
        stacks.reduce((sum, stack) => sum + (stack.frames.join().includes(wanted) ? stack.total_ns : 0), 0);
      assert.ok(
        Math.abs(((await matched(page, "firstHalf"))[0] ?? NaN) - (100 * weight("firstHalf")) / weight("")) < 0.1,
      );

      const graph = page.getByRole("application");
      const status = page.locator(".flame-status");
      await page.getByLabel("By thread").check();
      await page.getByLabel("Reverse").check();
      // Threads go by name, and this one's sorts first.
      await graph.click({ position: { x: 20, y: 28 } });
      assert.ok((await text(status)).endsWith(hostile));
      await graph.press("ArrowDown");
      assert.match(await text(status), /Service\.firstHalf$/);
      await press(page, "Zoom out");
      assert.match(await text(status), /^100% .* all$/);
    },
  );
});

// For the benchmarks: prints the seconds until a page is drawn and idle, and then those that a zoom takes.
import { launchBrowser, withPage } from "./support.js";

const browser = await launchBrowser();
await withPage(browser, process.argv[2] ?? "", async (page) => {
  const drawn = () =>
    page.evaluate(async () => {
      for (let frame = 0; frame < 3; ++frame) await new Promise(requestAnimationFrame);
      return performance.now() / 1000;
    });
  const loaded = await drawn();
  const started = await page.evaluate(() => {
    const now = performance.now() / 1000;
    document.querySelector<HTMLElement>("[aria-label='Zoom in']")?.click();
    return now;
  });
  console.log(loaded, (await drawn()) - started);
});
await browser.close();

// Runs jvmscope and a JVM, and opens pages in Chromium. It is told where the build is by JVMSCOPE_BUILD.
import assert from "node:assert/strict";
import { execFileSync, spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

import { chromium, type Browser, type Page } from "playwright-core";

const build = process.env.JVMSCOPE_BUILD ?? "build";

export function jvmscope(...args: string[]): string {
  return execFileSync(join(build, "jvmscope"), args, { encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28 });
}

/** The objects of one type that a view prints in JSON. */
export function objectsOf<T>(type: string, ...args: string[]): T[] {
  const lines = jvmscope(...args, "--format", "json")
    .trim()
    .split("\n");
  return lines.map((line) => JSON.parse(line) as T & { type: string }).filter((object) => object.type === type);
}

class Child {
  readonly process: ChildProcessWithoutNullStreams;
  readonly exit: Promise<unknown[]>;
  private readonly lines: AsyncIterator<string, undefined>;

  constructor(program: string, args: string[], stream: "stdout" | "stderr") {
    this.process = spawn(program, args);
    this.exit = once(this.process, "exit");
    this.lines = createInterface(this.process[stream])[Symbol.asyncIterator]();
  }

  async await(text: string): Promise<void> {
    for (let line = ""; !line.includes(text);)
      line = (await this.lines.next()).value ?? assert.fail(`it ended before "${text}"`);
  }
}

/** Records the Service workload as it obeys `orders`, and has it write a GC log beside the recording. */
export async function record(path: string, orders: string[], ...options: string[]): Promise<void> {
  const flags = [
    "-XX:+UseG1GC",
    "-Xmx128m",
    "-Xmn32m",
    `-Xlog:gc*:file=${path}.log`,
    "-cp",
    join(build, "workloads.jar"),
  ];
  const jvm = new Child("/usr/lib/jvm/java-17-openjdk-amd64/bin/java", [...flags, "Service", "4", "0"], "stdout");
  try {
    await jvm.await("ready");
    const recorder = new Child(
      join(build, "jvmscope"),
      ["record", String(jvm.process.pid), "-i", "100ms", "-o", path, ...options],
      "stderr",
    );
    await recorder.await("recording JVM");
    for (const order of orders) {
      jvm.process.stdin.write(`${order}\n`);
      await jvm.await("done");
    }
    recorder.process.kill("SIGINT");
    assert.deepEqual(await recorder.exit, [0, null]);
  } finally {
    jvm.process.stdin.end();
    await jvm.exit;
  }
}

export function launchBrowser(): Promise<Browser> {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"], timeout: 120_000 });
}

/** Fails if the page writes to the console, throws, or asks for anything but itself. */
export async function withPage(browser: Browser, path: string, act: (page: Page) => Promise<void>): Promise<void> {
  const page = await browser.newPage({ viewport: { width: 1360, height: 1000 }, offline: true });
  const url = pathToFileURL(path).href;
  const faults: string[] = [];
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
  page.on("request", (request) => request.url() === url || faults.push(`a request for ${request.url()}`));
  try {
    await page.goto(url);
    await act(page);
  } finally {
    await page.close();
    assert.deepEqual(faults, []);
  }
}

// Quantities as the command line spells them.
import type { Clock, Unit } from "./data.js";

export function duration(microseconds: number): string {
  const ms = microseconds / 1000;
  if (ms === 0) return "0";
  if (ms < 0.9995) return `${ms.toFixed(3)} ms`;
  if (ms < 9.995) return `${ms.toFixed(2)} ms`;
  if (ms < 999.95) return `${ms.toFixed(1)} ms`;
  if (ms < 119_995) return `${(ms / 1e3).toFixed(2)} s`;
  if (ms < 7_200e3) return `${(ms / 60e3).toFixed(1)} min`;
  return ms < 172_800e3 ? `${(ms / 3_600e3).toFixed(1)} h` : `${(ms / 86_400e3).toFixed(1)} d`;
}

export const nanoseconds = (ns: number): string => duration(ns / 1000);

export function bytes(count: number): string {
  let value = count;
  let unit = 0;
  for (; Math.abs(value) >= 999.5; ++unit) value /= 1024;
  return value.toFixed(unit > 0 && Math.abs(value) < 9.95 ? 1 : 0) + "BKMGTPE".charAt(unit);
}

export const bytesPerSecond = (rate: number): string => `${bytes(rate)}/s`;

export function percent(share: number): string {
  if (share > 0 && share < 0.0005) return "<0.1%";
  return `${(100 * share).toFixed(share === 0 || share >= 0.9995 ? 0 : 1)}%`;
}

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const count = (value: number): string => whole.format(value);
export const compact = (value: number): string => short.format(value);
export const counted = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

export const amount: Record<Unit, (value: number) => string> = { time: duration, bytes, events: count };

/** Where the JVM ran, whatever the reader's zone. */
function isoTime(clock: Clock, time: number): string {
  return new Date((clock.origin + time) / 1000 + clock.utcOffsetSeconds * 1000).toISOString();
}

export const date = (clock: Clock, time: number): string => isoTime(clock, time).slice(0, 10);

/** As exact as it takes to tell apart times that are `step` apart. */
export function moment(clock: Clock, time: number, step = 1): string {
  if (clock.kind === "none") return `#${count(time / 1e6)}`;
  if (clock.kind === "uptime" && step >= 600e6) {
    const minutes = Math.round((clock.origin + time) / 60e6);
    return `${Math.floor(minutes / 60)}h${minutes % 60 === 0 ? "" : `${minutes % 60}m`}`;
  }
  if (clock.kind === "uptime") return `${((clock.origin + time) / 1e6).toFixed(step < 1e5 ? 3 : step < 1e6 ? 1 : 0)}s`;
  const text = isoTime(clock, time);
  if (step >= 3 * 3_600e6) return text.slice(5, 16).replace("T", " ");
  return text.slice(11, step < 1e6 ? 23 : step < 60e6 ? 19 : 16);
}

export function zone(clock: Clock): string {
  const offset = new Date(Math.abs(clock.utcOffsetSeconds) * 1000).toISOString().slice(11, 16);
  return clock.utcOffsetSeconds === 0 ? "UTC" : `UTC${clock.utcOffsetSeconds < 0 ? "−" : "+"}${offset}`;
}

// What a page opens with: what is wrong, the gravest first.
import type { Finding } from "./data.js";
import { el, prose, section, type Child } from "./dom.js";

function drawFinding(finding: Finding, lead: Child): HTMLElement {
  return el(
    "li",
    { class: (finding.gravity ?? 0) >= 0.1 ? "grave" : "" },
    el("h3", {}, finding.message),
    el("p", {}, finding.evidence),
    finding.advice !== "" && el("p", { class: "advice" }, ...prose(finding.advice)),
    lead,
  );
}

/** `leadFrom` gives what takes the reader to a finding's evidence. */
export function findingsSection(
  findings: Finding[],
  ifNone: string,
  leadFrom: (finding: Finding) => Child,
): HTMLElement {
  return section(
    "findings",
    "Findings",
    findings.length === 0
      ? el("p", { class: "all-clear" }, ifNone)
      : el("ol", { class: "findings" }, ...findings.map((finding) => drawFinding(finding, leadFrom(finding)))),
  );
}

// A flame graph on a canvas, with its root at the top. Only the rows in view are painted, however deep the stacks are.
import { el, onKeys } from "./dom.js";
import type { Call, Frame } from "./stacks.js";
import { colour, onThemeChange } from "./theme.js";

const rowHeight = 19;
const mostRows = 30;
const narrowest = 1;

interface Box {
  call: Call;
  left: number;
  width: number;
}

export interface Look {
  widthOf: (call: Call) => number;
  /** A variable of the style sheet, and how strong it is. */
  colourOf: (call: Call) => [name: string, strength: number];
  describe: (call: Call) => string;
}

/** Drops a Java frame's package, and then its end, until it fits. */
function fitted(context: CanvasRenderingContext2D, { name, kind }: Frame, width: number): string {
  const fits = (text: string) => context.measureText(text).width <= width;
  if (fits(name)) return name;
  const short = kind === "java" ? name.split(".").slice(-2).join(".") : name;
  if (fits(short)) return short;
  const length = Math.floor((short.length * width) / context.measureText(short).width) - 2;
  return length > 1 ? `${short.slice(0, length)}…` : "";
}

export class FlameGraph {
  private readonly canvas = el("canvas");
  private readonly sheet = el("div", {}, this.canvas);
  private readonly view = el(
    "div",
    {
      class: "flames",
      tabindex: "0",
      role: "application",
      "aria-label": "Flame graph: the arrows move, Enter zooms, and Escape zooms out",
    },
    this.sheet,
  );
  private readonly status = el("p", { class: "flame-status", role: "status" });
  readonly element = el("div", {}, this.status, this.view);

  private shown: { root: Call; zoomed: Call; look: Look } | undefined;
  private rows: Box[][] = [];
  private current: Call | undefined;
  private matches: ((frame: Frame) => boolean) | undefined;

  constructor(private readonly onZoom: (isZoomed: boolean) => void) {
    this.canvas.addEventListener("mousemove", (event) => this.point(this.callAt(event)));
    this.canvas.addEventListener("click", (event) => this.zoom(this.callAt(event)));
    this.view.addEventListener("scroll", () => this.paint());
    onKeys(this.view, {
      ArrowUp: () => this.move(this.current?.caller),
      ArrowDown: () => this.move(this.widestCallee()),
      ArrowLeft: () => this.move(this.neighbour(-1)),
      ArrowRight: () => this.move(this.neighbour(1)),
      Enter: () => this.zoom(this.current),
      Escape: () => this.zoomOut(),
    });
    let width = 0;
    new ResizeObserver(() => {
      if (this.element.clientWidth === width) return;
      width = this.element.clientWidth;
      requestAnimationFrame(() => this.layOut());
    }).observe(this.element);
    onThemeChange(() => this.paint());
  }

  /** It stays zoomed as far into the same calls as the new tree has them. */
  show(root: Call, look: Look): void {
    const path: Frame[] = [];
    for (let call = this.shown?.zoomed; call?.caller; call = call.caller) path.unshift(call.frame);
    let zoomed = root;
    for (const frame of path) {
      const callee = zoomed.callees.find((call) => call.frame === frame);
      if (!callee) break;
      zoomed = callee;
    }
    this.shown = { root, zoomed, look };
    this.zoom(zoomed);
  }

  highlight(matches: ((frame: Frame) => boolean) | undefined): void {
    this.matches = matches;
    const widest = this.rows
      .flat()
      .filter(({ call }) => matches?.(call.frame))
      .sort((a, b) => b.width - a.width)[0];
    const top = (widest?.call.depth ?? 0) * rowHeight;
    const { scrollTop, clientHeight } = this.view;
    if (widest && (top < scrollTop || top + rowHeight > scrollTop + clientHeight))
      this.view.scrollTop = top - clientHeight / 2;
    this.paint();
  }

  zoomOut(): void {
    this.zoom(this.shown?.root);
  }

  private zoom(call: Call | undefined): void {
    if (!this.shown || !call) return;
    this.shown.zoomed = call;
    this.onZoom(call !== this.shown.root);
    this.layOut();
    this.point(call);
  }

  private layOut(): void {
    const width = this.sheet.clientWidth;
    if (!this.shown || width === 0) return;
    const { zoomed, look } = this.shown;
    const scale = width / (look.widthOf(zoomed) || 1);
    this.rows = [];
    for (let call = zoomed.caller; call; call = call.caller) this.rows.unshift([{ call, left: 0, width }]);
    for (let row: Box[] = [{ call: zoomed, left: 0, width }]; row.length > 0;) {
      this.rows.push(row);
      row = row.flatMap(({ call, left: start }) => {
        let left = start;
        const boxes = call.callees.map((callee) => {
          const box = { call: callee, left, width: look.widthOf(callee) * scale };
          left += box.width;
          return box;
        });
        return boxes.filter((box) => box.width >= narrowest);
      });
    }
    this.sheet.style.height = `${this.rows.length * rowHeight}px`;
    this.view.style.maxHeight = this.canvas.style.maxHeight = `${Math.max(mostRows * rowHeight, innerHeight - 260)}px`;
    this.paint();
  }

  private paint(): void {
    const context = this.canvas.getContext("2d");
    if (!this.shown || !context) return;
    const { clientWidth: width, clientHeight: height, scrollTop } = this.view;
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    this.canvas.style.height = `${height}px`;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `12px ${colour("font")}`;
    for (const row of this.rows.slice(scrollTop / rowHeight, (scrollTop + height) / rowHeight + 1)) {
      for (const box of row) this.paintBox(context, box, box.call.depth * rowHeight - scrollTop, this.shown);
    }
  }

  private paintBox(
    context: CanvasRenderingContext2D,
    { call, left, width }: Box,
    top: number,
    { zoomed, look }: { zoomed: Call; look: Look },
  ): void {
    const isMatch = this.matches?.(call.frame);
    const [name, strength] = isMatch ? ["match", 1] : look.colourOf(call);
    const inner = Math.max(width - 1, narrowest);
    const isFaint = isMatch === false || call.depth < zoomed.depth;
    context.fillStyle = colour(name);
    context.globalAlpha = isFaint ? strength / 2.5 : strength;
    context.fillRect(left, top, inner, rowHeight - 1);
    context.globalAlpha = 1;
    context.fillStyle = context.strokeStyle = colour(isFaint ? "muted" : "ink");
    if (call === this.current && call !== zoomed) context.strokeRect(left + 0.5, top + 0.5, inner - 1, rowHeight - 2);
    if (width > 24) context.fillText(fitted(context, call.frame, width - 9), left + 4, top + 13);
  }

  private callAt({ offsetX, offsetY }: MouseEvent): Call | undefined {
    const row = this.rows[Math.floor((offsetY + this.view.scrollTop) / rowHeight)];
    return row?.find(({ left, width }) => offsetX >= left && offsetX < left + width)?.call;
  }

  private point(call: Call | undefined): void {
    this.canvas.style.cursor = call ? "pointer" : "";
    if (!this.shown || !call || call === this.current) return;
    this.current = call;
    this.status.title = this.status.textContent = this.shown.look.describe(call);
    this.paint();
  }

  private move(call: Call | undefined): void {
    if (!call) return;
    const top = call.depth * rowHeight;
    this.view.scrollTop = Math.min(Math.max(this.view.scrollTop, top + rowHeight - this.view.clientHeight), top);
    this.point(call);
  }

  private widestCallee(): Call | undefined {
    const below = this.rows[(this.current?.depth ?? 0) + 1] ?? [];
    return below.filter(({ call }) => call.caller === this.current).sort((a, b) => b.width - a.width)[0]?.call;
  }

  private neighbour(by: number): Call | undefined {
    const row = this.rows[this.current?.depth ?? 0] ?? [];
    return row[row.findIndex(({ call }) => call === this.current) + by]?.call;
  }
}

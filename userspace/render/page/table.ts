// A table of real text that can be sorted and filtered, and that shows its first rows until more are asked for.
import { at, type Table } from "./data.js";
import { button, el, fill, prose, searchBox, swatch, type Child } from "./dom.js";
import { count, percent } from "./format.js";

export interface Column {
  heading: string;
  help?: string;
  isText?: boolean;
  /** That of its part of a bar. */
  colour?: string;
}

export interface Cell {
  text: string;
  value?: number | undefined;
  /** Shown in place of the text. */
  draw?: () => Child[];
}

export interface Row {
  cells: Cell[];
  below?: string[];
}

export const figure = (value: number | undefined, format: (value: number) => string): Cell =>
  value === undefined ? { text: "-" } : { text: format(value), value };

export const shareBar = (share: number): Cell => ({
  ...figure(share, percent),
  draw: () => [el("span", { class: "share", style: `--share: ${100 * share}%` }, percent(share))],
});

export const link = (text: string, open: () => void, value?: number): Cell => ({
  text,
  value,
  draw: () => [button(text, open, { class: "link" })],
});

const firstRows = 10;

export class DataTable {
  readonly element: HTMLElement;
  private readonly body = el("tbody");
  private readonly headings: HTMLElement[];
  private readonly footer = el("div", { class: "table-footer" });
  private readonly filterBox = searchBox("Filter", () => this.draw());
  private readonly more = button("Show more", () => this.showMore(), { class: "link" });
  private readonly note = el("span");
  private rows: Row[] = [];
  private limit = firstRows;
  private sorted: { column: number; ascending: boolean } | undefined;

  /** The rows stay in their own order until a heading is pressed. */
  constructor(
    title: string,
    private readonly columns: Column[],
    ...controls: Child[]
  ) {
    this.headings = columns.map(({ heading, help = "", isText, colour }, index) =>
      el(
        "th",
        { scope: "col", class: isText ? "text" : "", title: help },
        colour !== undefined && swatch(colour),
        button(heading, () => this.sortBy(index)),
      ),
    );
    fill(this.footer, this.more, this.note);
    this.element = el(
      "div",
      { class: columns.length > 6 ? "card wide" : columns.length < 5 ? "card few" : "card" },
      el("div", { class: "card-head" }, title !== "" && el("h3", {}, title), ...controls, this.filterBox),
      el(
        "div",
        { class: "scroll" },
        el("table", { "aria-label": title }, el("thead", {}, el("tr", {}, ...this.headings)), this.body),
      ),
      this.footer,
    );
  }

  show(rows: Row[], note = ""): this {
    this.rows = rows;
    fill(this.note, ...prose(rows.length === 0 ? "Nothing in this stretch." : note));
    this.draw();
    return this;
  }

  private showMore(): void {
    this.limit *= 5;
    this.draw();
  }

  private sortBy(column: number): void {
    const ascending =
      this.sorted?.column === column ? !this.sorted.ascending : at(this.columns, column).isText === true;
    this.sorted = { column, ascending };
    for (const heading of this.headings) heading.removeAttribute("aria-sort");
    at(this.headings, column).setAttribute("aria-sort", ascending ? "ascending" : "descending");
    this.draw();
  }

  private draw(): void {
    const wanted = this.filterBox.value.toLowerCase();
    const rows = this.rows.filter(({ cells }) => cells.some(({ text }) => text.toLowerCase().includes(wanted)));
    if (this.sorted) {
      const { column, ascending } = this.sorted;
      rows.sort((a, b) => compare(at(a.cells, column), at(b.cells, column)) * (ascending ? 1 : -1));
    }
    // A button is not worth the room of the two rows that it would hide.
    const shown = rows.length <= this.limit + 2 ? rows.length : this.limit;
    fill(this.body, ...rows.slice(0, shown).flatMap((row) => this.drawRow(row)));
    this.filterBox.hidden = wanted === "" && this.rows.length <= 2 * firstRows;
    this.more.hidden = shown === rows.length;
    this.footer.hidden = this.more.hidden && this.note.textContent === "";
  }

  private drawRow({ cells, below = [] }: Row): HTMLElement[] {
    const drawCell = (cell: Cell, index: number) =>
      el(
        "td",
        {
          class: at(this.columns, index).isText ? "text" : ["-", "0", "0%", "<0.1%"].includes(cell.text) ? "faint" : "",
        },
        ...(cell.draw?.() ?? [cell.text]),
      );
    const rows = [el("tr", {}, ...cells.map(drawCell))];
    if (below.length > 0)
      rows.push(
        el("tr", { class: "below" }, el("td", { class: "text", colspan: String(cells.length) }, below.join("\n"))),
      );
    return rows;
  }
}

function compare(a: Cell, b: Cell): number {
  if (a.value === undefined && b.value === undefined) return a.text.localeCompare(b.text, "en", { numeric: true });
  return (a.value ?? -Number.MAX_VALUE) - (b.value ?? -Number.MAX_VALUE);
}

export function factList(facts: [name: string, value: string][]): HTMLElement {
  return el(
    "dl",
    { class: "facts" },
    ...facts.map(([name, value]) =>
      el("div", { class: value.length > 28 ? "long" : "" }, el("dt", {}, name), el("dd", {}, value)),
    ),
  );
}

/** Any table of the command line's. */
export function viewTable(table: Table): HTMLElement {
  if (table.isFacts) {
    const rows = table.rows.flatMap(({ cells, below }) => [
      factList(
        cells.flatMap(([text], index) =>
          text === "-" ? [] : [[at(table.columns, index).heading, text] satisfies [string, string]],
        ),
      ),
      below.length > 0 && el("p", { class: "note" }, below.join("\n")),
    ]);
    const head = table.title !== "" && el("div", { class: "card-head" }, el("h3", {}, table.title));
    return el(
      "div",
      { class: "card wide" },
      head,
      ...rows,
      table.footer !== "" && el("p", { class: "note" }, table.footer),
    );
  }
  const rows = table.rows.map(({ cells, below }) => ({
    cells: cells.map(([text, value]) => ({ text, value: value ?? undefined })),
    below,
  }));
  const cut =
    table.size > rows.length ? ` The page holds the first ${count(rows.length)} of ${count(table.size)} rows.` : "";
  return new DataTable(table.title, table.columns).show(rows, table.footer + cut).element;
}

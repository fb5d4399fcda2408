/** A sortable bar chart of includes. Names come from the project, so they are only ever text. */

import type { ChartRequest, Include } from "./messages";

const MEASURES = {
  "Lines read": (include: Include) => include.lines,
  Headers: (include: Include) => include.headers,
  Files: (include: Include) => include.files.length,
};
type Measure = keyof typeof MEASURES;
interface Order {
  column: Measure | "Include";
  isDescending: boolean;
}

const measures = Object.keys(MEASURES) as Measure[];
const vscode = acquireVsCodeApi<Order>();

function draw(includes: Include[]): void {
  if (!includes.length) {
    document.body.replaceChildren(
      element("p", "No file includes a header from outside the project."),
    );
    return;
  }
  const order = vscode.getState() ?? { column: "Lines read", isDescending: true };
  const barred = MEASURES[order.column === "Include" ? "Lines read" : order.column];
  const longest = Math.max(1, ...includes.map(barred));
  const headings = (["Include", ...measures] as const).map((column) =>
    heading(column, order, includes),
  );
  const rows = sorted(includes, order).map((include) => row(include, barred(include) / longest));
  const head = element("thead", element("tr", ...headings, element("td"), element("td")));
  document.body.replaceChildren(element("table", head, element("tbody", ...rows)));
}

function sorted(includes: Include[], { column, isDescending }: Order): Include[] {
  const compare = (a: Include, b: Include) =>
    column === "Include"
      ? a.header.localeCompare(b.header)
      : MEASURES[column](a) - MEASURES[column](b);
  return [...includes].sort((a, b) => (isDescending ? compare(b, a) : compare(a, b)));
}

function heading(column: Order["column"], order: Order, includes: Include[]): HTMLElement {
  const isCurrent = column === order.column;
  const sort = () => {
    vscode.setState({
      column,
      isDescending: isCurrent ? !order.isDescending : column !== "Include",
    });
    draw(includes);
    document.querySelector<HTMLElement>("[aria-sort] button")?.focus();
  };
  const cell = element("th", button(column, sort));
  if (isCurrent) cell.ariaSort = order.isDescending ? "descending" : "ascending";
  return cell;
}

function row(include: Include, share: number): HTMLElement {
  const bar = element("div");
  bar.className = "bar";
  bar.style.width = `${100 * share}%`;
  const substitute = button("Substitute", () => send({ kind: "substitute", include }));
  substitute.ariaLabel = `Substitute ${include.header}`;
  const numbers = measures.map((measure) => MEASURES[measure](include).toLocaleString("en"));
  return element(
    "tr",
    ...[include.header, ...numbers, bar, substitute].map((it) => element("td", it)),
  );
}

function button(label: string, onClick: () => void): HTMLElement {
  const made = element("button", label);
  made.addEventListener("click", onClick);
  return made;
}

function element(tag: keyof HTMLElementTagNameMap, ...children: (Node | string)[]): HTMLElement {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function send(request: ChartRequest): void {
  vscode.postMessage(request);
}

const scan = button("Scan the project", () => send({ kind: "scan" }));
document.body.replaceChildren(
  element("p", scan, " to rank its includes by the lines they bring in."),
);
window.addEventListener("message", ({ data }: MessageEvent<Include[]>) => draw(data));
send({ kind: "ready" });

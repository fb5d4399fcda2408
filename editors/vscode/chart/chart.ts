/** A sortable bar chart of includes. Names come from the project, so they are only ever text. */

import { type ChartData, type ChartRequest, type Include, placesThatAre } from "./messages";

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

function draw(data: ChartData): void {
  const { includes } = data;
  if (!includes.length) {
    document.body.replaceChildren(
      ...notes(data),
      element("p", "No file includes a header from outside the project."),
    );
    return;
  }
  const order = vscode.getState() ?? { column: "Lines read", isDescending: true };
  const barred = MEASURES[order.column === "Include" ? "Lines read" : order.column];
  const longest = Math.max(1, ...includes.map(barred));
  const headings = (["Include", ...measures] as const).map((column) =>
    heading(column, order, data),
  );
  const rows = sorted(includes, order).map((include) =>
    row(include, barred(include) / longest, data),
  );
  const head = element("thead", element("tr", ...headings, element("td"), element("td")));
  document.body.replaceChildren(...notes(data), element("table", head, element("tbody", ...rows)));
}

function sorted(includes: Include[], { column, isDescending }: Order): Include[] {
  const compare = (a: Include, b: Include) =>
    column === "Include"
      ? a.header.localeCompare(b.header)
      : MEASURES[column](a) - MEASURES[column](b);
  return [...includes].sort((a, b) => (isDescending ? compare(b, a) : compare(a, b)));
}

function heading(column: Order["column"], order: Order, data: ChartData): HTMLElement {
  const isCurrent = column === order.column;
  const sort = () => {
    vscode.setState({
      column,
      isDescending: isCurrent ? !order.isDescending : column !== "Include",
    });
    draw(data);
    document.querySelector<HTMLElement>("[aria-sort] button")?.focus();
  };
  const cell = element("th", button(column, sort));
  if (isCurrent) cell.ariaSort = order.isDescending ? "descending" : "ascending";
  return cell;
}

/** The bar lies under the name, so that it has room in the narrowest window. */
function row(include: Include, share: number, data: ChartData): HTMLElement {
  const bar = element("div");
  bar.className = "bar";
  bar.style.width = `${100 * share}%`;
  const name = element("td", element("div", include.header), bar);
  name.title = include.header;
  const numbers = measures.map((measure) => MEASURES[measure](include).toLocaleString("en"));
  const cells = [...numbers, state(include, data)].map((it) => element("td", it));
  return element("tr", name, ...cells, element("td", ...actions(include, data)));
}

function state(include: Include, data: ChartData): string {
  if (placesThatAre("working", include, data).length) return "substituting…";
  const marked = placesThatAre("marked", include, data).length;
  if (!marked) return "";
  return marked === include.places.length
    ? "marked"
    : `marked in ${marked} of ${include.places.length}`;
}

function actions(include: Include, data: ChartData): HTMLElement[] {
  if (placesThatAre("working", include, data).length) return [];
  const offered = [
    { kind: "substitute", label: "Substitute", needs: undefined },
    { kind: "restore", label: "Restore", needs: "marked" },
  ] as const;
  return offered
    .filter(({ needs }) => placesThatAre(needs, include, data).length)
    .map(({ kind, label }) => {
      const made = button(label, ({ detail }) => {
        if (detail < 2) send({ kind, include }); // the second click of a pair may meet Restore
      });
      made.ariaLabel = `${label} ${include.header}`;
      return made;
    });
}

function notes({ problems, isAllOptedIn }: ChartData): HTMLElement[] {
  const shown = isAllOptedIn
    ? [element("p", "The whole project is opted in: it needs no marks.")]
    : [];
  if (!problems.length) return shown;
  const files = problems.length === 1 ? "1 file is" : `${problems.length} files are`;
  const list = element("ul", ...problems.map((it) => element("li", `${it.file}: ${it.problem}`)));
  return [...shown, element("details", element("summary", `${files} not fully counted`), list)];
}

function button(label: string, onClick: (event: MouseEvent) => void): HTMLElement {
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
window.addEventListener(
  "message",
  ({ data }: MessageEvent<ChartData | undefined>) => data && draw(data),
);
send({ kind: "ready" });

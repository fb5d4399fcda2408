/** What passes between the extension and the chart. */

/** An entry of `yalla scan --format json`. */
export interface Include {
  header: string;
  lines: number;
  headers: number;
  files: string[];
  /** The files that name it, which is where a mark goes. */
  places: string[];
}

export interface Scan {
  includes: Include[];
  problems: { file: string; problem: string }[];
}

/** The server's answer to `yalla.listMarks`. */
export interface Marks {
  isAllOptedIn: boolean;
  marks: Record<string, Record<string, "marked" | "working" | undefined> | undefined>;
}

export type ChartData = Scan & Marks;

export type ChartRequest =
  { kind: "ready" } | { kind: "scan" } | { kind: "substitute" | "restore"; include: Include };

export function placesThatAre(
  state: "marked" | "working" | undefined,
  { header, places }: Include,
  { marks }: Marks,
): string[] {
  return places.filter((place) => marks[place]?.[header] === state);
}

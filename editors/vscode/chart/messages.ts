/** What passes between the extension and the chart, which is sent a list of includes. */

/** An entry of `yalla scan --format json`. */
export interface Include {
  header: string;
  lines: number;
  headers: number;
  files: string[];
}

export type ChartRequest =
  { kind: "ready" } | { kind: "scan" } | { kind: "substitute"; include: Include };

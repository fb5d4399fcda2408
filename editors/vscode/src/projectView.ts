/** The panel that charts `yalla scan`. The page itself is in ../chart. */

import * as vscode from "vscode";

import {
  type ChartData,
  type ChartRequest,
  type Include,
  type Marks,
  placesThatAre,
  type Scan,
} from "../chart/messages";
import type { Installation } from "./installation";
import { reportingErrors } from "./messages";
import { run, withProgress } from "./programs";
import { pickFolder } from "./project";
import type { Server } from "./server";

export class ProjectView implements vscode.WebviewViewProvider {
  static readonly id = "yalla.includes";
  private view: vscode.WebviewView | undefined;
  private scanned: { folder: string; scan: Scan } | undefined;
  private lastDrawing = Promise.resolve();

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly installation: Installation,
    private readonly server: Server,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  resolveWebviewView(view: vscode.WebviewView): void {
    const assets = vscode.Uri.joinPath(this.extensionUri, "dist");
    const { webview } = (this.view = view);
    webview.options = { enableScripts: true, localResourceRoots: [assets] };
    webview.html = page(webview.asWebviewUri(assets).toString(), webview.cspSource);
    webview.onDidReceiveMessage(reportingErrors((request: ChartRequest) => this.answer(request)));
    const following = this.server.onDidChange(() => this.draw());
    view.onDidDispose(() => {
      following.dispose();
      this.view = undefined;
    });
  }

  async scan(): Promise<void> {
    if (!vscode.workspace.isTrusted) throw new Error("trust the workspace to scan it");
    const folder = (await pickFolder())?.fsPath;
    if (!folder) return;
    await vscode.commands.executeCommand(`${ProjectView.id}.focus`);
    const build = vscode.workspace.getConfiguration("yalla").get<string>("buildDirectory");
    const args = ["scan", "--format=json", ...(build ? [`-p=${build}`] : [])];
    const output = await withProgress("Scanning the project's includes", (token) =>
      run(this.installation.program("yalla"), args, { cwd: folder, log: this.log, token }),
    );
    const scan = JSON.parse(output) as Scan;
    for (const it of scan.problems) it.file = vscode.workspace.asRelativePath(it.file);
    this.scanned = { folder, scan };
    await this.draw();
  }

  private async answer(request: ChartRequest): Promise<void> {
    if (request.kind === "scan") return this.scan();
    try {
      if (request.kind !== "ready") await this.act(request.kind, request.include);
    } finally {
      await this.draw();
    }
  }

  /** In the file that names the header, which may be a header of the user's. */
  private async act(action: "substitute" | "restore", include: Include): Promise<void> {
    const data = await this.data();
    if (!data) return;
    const places = placesThatAre(action === "restore" ? "marked" : undefined, include, data);
    const choices = places.map((file) => ({ label: vscode.workspace.asRelativePath(file), file }));
    const title = `In which file? Each includes ${include.header}`;
    const chosen =
      places.length > 1 ? await vscode.window.showQuickPick(choices, { title }) : choices[0];
    if (!chosen) return;
    const { document } = await vscode.window.showTextDocument(vscode.Uri.file(chosen.file));
    await this.server.execute(`yalla.${action}`, document.uri.toString(), include.header);
  }

  /** Drawings take turns, so that an older state never covers a newer one. */
  private draw(): Promise<void> {
    const drawing = reportingErrors(async () => {
      if (this.view?.visible) await this.view.webview.postMessage(await this.data());
    });
    return (this.lastDrawing = this.lastDrawing.then(drawing));
  }

  private async data(): Promise<ChartData | undefined> {
    if (!this.scanned || this.server.state !== "running") return undefined;
    const { folder, scan } = this.scanned;
    const places = [...new Set(scan.includes.flatMap((include) => include.places))];
    return { ...scan, ...(await this.server.execute<Marks>("yalla.listMarks", folder, places)) };
  }
}

function page(assets: string, source: string): string {
  return `<!DOCTYPE html>
    <html lang="en">
      <head>
        <meta charset="utf-8">
        <meta http-equiv="Content-Security-Policy"
              content="default-src 'none'; style-src ${source}; script-src ${source}">
        <link rel="stylesheet" href="${assets}/chart.css">
      </head>
      <body><script src="${assets}/chart.js"></script></body>
    </html>`;
}

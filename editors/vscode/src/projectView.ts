/** The panel that charts `yalla scan`. The page itself is in ../chart. */

import * as vscode from "vscode";

import type { ChartRequest, Include } from "../chart/messages";
import type { Installation } from "./installation";
import { reportingErrors } from "./messages";
import { run, withProgress } from "./programs";

export class ProjectView implements vscode.WebviewViewProvider {
  static readonly id = "yalla.includes";
  private webview: vscode.Webview | undefined;
  private includes: Include[] | undefined;

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly installation: Installation,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  resolveWebviewView(view: vscode.WebviewView): void {
    const assets = vscode.Uri.joinPath(this.extensionUri, "dist");
    const webview = (this.webview = view.webview);
    webview.options = { enableScripts: true, localResourceRoots: [assets] };
    webview.html = page(webview.asWebviewUri(assets).toString(), webview.cspSource);
    webview.onDidReceiveMessage((request: ChartRequest) =>
      reportingErrors(() => this.answer(request))(),
    );
    view.onDidDispose(() => (this.webview = undefined));
  }

  async scan(): Promise<void> {
    if (!vscode.workspace.isTrusted) throw new Error("trust the workspace to scan it");
    const folders = vscode.workspace.workspaceFolders;
    if (!folders) throw new Error("open a folder to scan it");
    const folder = folders.length > 1 ? await vscode.window.showWorkspaceFolderPick() : folders[0];
    if (!folder) return;
    await vscode.commands.executeCommand(`${ProjectView.id}.focus`);
    const build = vscode.workspace.getConfiguration("yalla").get<string>("buildDirectory");
    const args = ["scan", "--format=json", "--trusted-only", ...(build ? [`-p=${build}`] : [])];
    const output = await withProgress("Scanning the project's includes", (token) =>
      run(this.installation.program("yalla"), args, {
        cwd: folder.uri.fsPath,
        log: this.log,
        token,
      }),
    );
    this.includes = (JSON.parse(output) as { includes: Include[] }).includes;
    await this.draw();
  }

  private answer(request: ChartRequest): Promise<void> {
    switch (request.kind) {
      case "ready":
        return this.draw();
      case "scan":
        return this.scan();
      case "substitute":
        return substitute(request.include);
    }
  }

  private async draw(): Promise<void> {
    if (this.includes) await this.webview?.postMessage(this.includes);
  }
}

async function substitute({ header, files }: Include): Promise<void> {
  const choices = files.map((file) => ({ label: vscode.workspace.asRelativePath(file), file }));
  const title = `Substitute ${header} for which file?`;
  const chosen =
    files.length > 1 ? await vscode.window.showQuickPick(choices, { title }) : choices[0];
  if (!chosen) return;
  const { document } = await vscode.window.showTextDocument(vscode.Uri.file(chosen.file));
  await vscode.commands.executeCommand("yalla.substitute", document.uri.toString(), header);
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

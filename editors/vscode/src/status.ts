/** The status bar item: the server's state, or else that of the file's includes. */

import * as vscode from "vscode";

import type { Server, ServerState } from "./server";

type Status = [text: string, tooltip: string, command?: string];

const NOT_RUNNING: Record<Exclude<ServerState, "running">, Status> = {
  restricted: ["$(shield) yalla: off", "Trust the workspace to start it", "workbench.trust.manage"],
  missing: ["$(cloud-download) yalla: not installed", "Install the server", "yalla.install"],
  starting: ["$(loading~spin) yalla", "Starting", "yalla.showLog"],
  stopped: ["$(error) yalla: stopped", "Restart the server", "yalla.restart"],
};

export function showStatus(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right);
  item.name = "yalla";

  function update(): void {
    const document = vscode.window.activeTextEditor?.document;
    if (document?.languageId !== "cpp") {
      item.hide();
      return;
    }
    const [text, tooltip, command] = status(server, document.uri);
    const menu = { title: "yalla", command: "workbench.action.quickOpen", arguments: [">yalla: "] };
    Object.assign(item, { text, tooltip, command: command ?? menu });
    item.show();
  }

  update();
  return vscode.Disposable.from(
    item,
    server.onDidChangeState(update),
    vscode.window.onDidChangeActiveTextEditor(update),
    vscode.languages.onDidChangeDiagnostics(update),
  );
}

function status(server: Server, uri: vscode.Uri): Status {
  if (server.state !== "running") return NOT_RUNNING[server.state];
  const [advice] = server.findings(uri, "launcher-not-used");
  if (advice) return ["$(warning) yalla: not in the build", advice.message];
  const [substituted] = server.findings(uri, "substituted");
  if (substituted) return ["$(zap) yalla: substituted", substituted.message];
  const { length } = server.findings(uri, "expensive-include");
  if (!length) return ["$(check) yalla", "No include of this file is known to be costly"];
  const text = `$(watch) yalla: ${length} costly include${length > 1 ? "s" : ""}`;
  return [text, "Substitute a header", "yalla.pick.substitute"];
}

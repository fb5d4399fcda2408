/** The status bar item: the server's state, or else that of the file's builds. */

import * as vscode from "vscode";

import type { FileStatus } from "./protocol";
import type { Server, ServerState } from "./server";

interface Shown {
  text: string;
  tooltip: string;
  command: string | vscode.Command;
}

const NOT_RUNNING: Record<Exclude<ServerState, "running">, Shown> = {
  restricted: {
    text: "$(shield) yalla: off",
    tooltip: "Trust the workspace to start it",
    command: "workbench.trust.manage",
  },
  missing: {
    text: "$(cloud-download) yalla: not installed",
    tooltip: "Install the server",
    command: "yalla.install",
  },
  misplaced: {
    text: "$(error) yalla: wrong server path",
    tooltip: "Correct the setting yalla.serverPath",
    command: {
      title: "",
      command: "workbench.action.openSettings",
      arguments: ["yalla.serverPath"],
    },
  },
  starting: { text: "$(loading~spin) yalla", tooltip: "Starting", command: "yalla.showLog" },
  stopped: {
    text: "$(error) yalla: stopped",
    tooltip: "Restart the server",
    command: "yalla.restart",
  },
};

/** By the kind of a file's status. Any other kind is a warning. */
const ICONS: Record<string, string> = {
  fast: "zap",
  slow: "watch",
  costly: "watch",
  failed: "error",
  working: "loading~spin",
  unsaved: "save",
  cheap: "check",
  in_source: "check",
  not_built: "circle-outline",
  off: "circle-outline",
};
/** A click on one of these runs its first command, which is the fix. */
const FIXED_BY_A_CLICK = ["not_set_up", "not_in_build", "in_source_stale"];

export function showStatus(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right);
  item.name = "yalla";

  function update(): void {
    const document = vscode.window.activeTextEditor?.document;
    if (document?.languageId !== "cpp" || document.uri.scheme !== "file") {
      item.hide();
      return;
    }
    const { state } = server;
    Object.assign(
      item,
      state === "running" ? ofFile(server.status(document.uri)) : NOT_RUNNING[state],
    );
    item.show();
  }

  update();
  return vscode.Disposable.from(
    item,
    server.onDidChange(update),
    vscode.window.onDidChangeActiveTextEditor(update),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => server.forget(uri)),
  );
}

/** The whole text of a status, and what can be done about it. */
export async function explainStatus({ detail, commands }: FileStatus): Promise<void> {
  const text = detail.replaceAll("](", "] (").split("\n").join(". ");
  const titles = commands.length ? commands.map(({ title }) => title) : ["OK"];
  const choice = await vscode.window.showInformationMessage(`${text}.`, ...titles);
  const chosen = commands.find(({ title }) => title === choice);
  if (chosen) await vscode.commands.executeCommand(chosen.command, ...argumentsOf(chosen));
}

function argumentsOf(command: FileStatus["commands"][number]): unknown[] {
  return (command.arguments ?? []) as unknown[];
}

function ofFile(status: FileStatus | undefined): Shown {
  if (!status) return { ...NOT_RUNNING.starting, tooltip: "Reading this file's includes" };
  const { kind, label, detail, commands } = status;
  const fix = commands.find(({ command }) => command !== "yalla.showGenerated");
  const explain = { title: "", command: "yalla.explainStatus", arguments: [status] };
  const command =
    kind === "costly"
      ? "yalla.pick.substitute"
      : (FIXED_BY_A_CLICK.includes(kind) && fix) || explain;
  // In a file's name, `$(...)` would be drawn as an icon.
  const text = `$(${ICONS[kind] ?? "warning"}) yalla: ${label.replaceAll("$(", "\\$(")}`;
  return { text, tooltip: detail, command };
}

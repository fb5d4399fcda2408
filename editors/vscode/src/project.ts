/** Setting a project up, and building it. */

import * as vscode from "vscode";

import { findProgram } from "./programs";
import type { Server } from "./server";

const DECLINED = "declinedSetup";

/** Asks once, when a file shows that its project has yet to be set up. */
export function offerSetup(server: Server, memory: vscode.Memento): vscode.Disposable {
  const listener = server.onDidChange(async () => {
    const uri = vscode.window.activeTextEditor?.document.uri;
    const fix = uri && server.status(uri)?.commands.find((it) => it.command === "yalla.setUp");
    if (!fix || memory.get(DECLINED)) return;
    listener.dispose();
    const decline = "Never Here";
    const choice = await vscode.window.showInformationMessage(
      "yalla can make this project recompile faster. No source file is changed.",
      fix.title,
      decline,
    );
    if (choice === fix.title) await vscode.commands.executeCommand(fix.command, uri.toString());
    if (choice === decline) await memory.update(DECLINED, true);
  });
  return listener;
}

/** Runs a command of the server's on the project of the active file, or on a folder. */
export async function onProject(server: Server, command: string): Promise<void> {
  const active = vscode.window.activeTextEditor?.document.uri;
  const place = active && vscode.workspace.getWorkspaceFolder(active) ? active : await pickFolder();
  if (place) await server.execute(command, place.toString());
}

export async function pickFolder(): Promise<vscode.Uri | undefined> {
  const folders = vscode.workspace.workspaceFolders;
  if (!folders) throw new Error("open a folder first");
  return (folders.length > 1 ? await vscode.window.showWorkspaceFolderPick() : folders[0])?.uri;
}

/** Runs as a task, so that the user sees the command and all that it prints. */
export async function build(name: string, ...args: string[]): Promise<void> {
  const program = findProgram(name);
  if (!program) throw new Error(`cannot find ${name} on PATH`);
  const run = new vscode.ProcessExecution(program, args);
  await vscode.tasks.executeTask(
    new vscode.Task({ type: "process" }, vscode.TaskScope.Workspace, "Build", "yalla", run),
  );
}

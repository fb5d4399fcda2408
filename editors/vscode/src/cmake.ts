/** Put yalla-cc into a CMake build's configuration. */

import { readFile } from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";

import type { Installation } from "./installation";
import { findProgram } from "./programs";
import type { Server } from "./server";

const VARIABLE = "CMAKE_CXX_COMPILER_LAUNCHER";
const DECLINED = "declinedCMake";

/** Asks once, when the server first finds that a CMake build bypasses the launcher. */
export function offerCMakeOnAdvice(server: Server, memory: vscode.Memento): vscode.Disposable {
  const listener = vscode.languages.onDidChangeDiagnostics(async ({ uris }) => {
    const advice = uris.flatMap((uri) => server.findings(uri, "launcher-not-used"));
    if (memory.get(DECLINED) || !advice.some(({ message }) => message.includes(VARIABLE))) return;
    listener.dispose();
    const [accept, decline] = ["Reconfigure", "Never for This Workspace"];
    const choice = await vscode.window.showInformationMessage(
      "Recompiles are faster only through yalla-cc. Run CMake to make it the compiler launcher?",
      accept,
      decline,
    );
    if (choice === accept) await vscode.commands.executeCommand("yalla.configureCMake");
    if (choice === decline) await memory.update(DECLINED, true);
  });
  return listener;
}

/** Runs as a task, so that the user sees the command and all that it prints. */
export async function configureCMake(installation: Installation): Promise<void> {
  const cmake = findProgram("cmake");
  if (!cmake) throw new Error("cannot find cmake on PATH");
  const cache = await pickCache();
  if (!cache) return;
  const configured = new RegExp(`^${VARIABLE}:\\w+=(.*)`, "m").exec(await readFile(cache, "utf8"));
  const others = (configured?.[1] ?? "").split(";").filter((it) => it && !it.endsWith("yalla-cc"));
  const launchers = [installation.program("yalla-cc"), ...others].join(";");
  const run = new vscode.ProcessExecution(cmake, [
    `-D${VARIABLE}=${launchers}`,
    path.dirname(cache),
  ]);
  await vscode.tasks.executeTask(
    new vscode.Task({ type: "process" }, vscode.TaskScope.Workspace, "Configure", "yalla", run),
  );
}

async function pickCache(): Promise<string | undefined> {
  const found = await vscode.workspace.findFiles("**/CMakeCache.txt", "**/{_deps,CMakeFiles}/**");
  if (!found.length) throw new Error("found no CMakeCache.txt; configure the project first");
  const builds = found.map(({ fsPath }) => ({
    label: vscode.workspace.asRelativePath(path.dirname(fsPath)),
    fsPath,
  }));
  const title = "Which build should go through yalla-cc?";
  return (builds.length > 1 ? await vscode.window.showQuickPick(builds, { title }) : builds[0])
    ?.fsPath;
}

/** Wires the parts together. Nothing runs until the workspace is trusted. */

import * as vscode from "vscode";

import { pickInclude } from "./includes";
import { Installation } from "./installation";
import { reportingErrors } from "./messages";
import { build, offerSetup, onProject } from "./project";
import { ProjectView } from "./projectView";
import { Server } from "./server";
import { explainStatus, showStatus } from "./status";

let server: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("yalla", { log: true });
  const installation = new Installation(context, log);
  const running = (server = new Server(installation, log));
  const view = new ProjectView(context.extensionUri, installation, running, log);
  const restart = reportingErrors<[]>(() => running.restart());

  const commands: Record<string, (...args: never[]) => unknown> = {
    "yalla.pick.substitute": () => pickInclude(running, "yalla.substitute"),
    "yalla.pick.substituteInSource": () => pickInclude(running, "yalla.substituteInSource"),
    "yalla.pick.restore": () => pickInclude(running, "yalla.restore"),
    "yalla.scan": () => view.scan(),
    "yalla.project.setUp": () => onProject(running, "yalla.setUp"),
    "yalla.project.undoSetup": () => onProject(running, "yalla.undoSetup"),
    "yalla.build": build,
    "yalla.explainStatus": explainStatus,
    "yalla.install": () => installation.install().then(() => restart()),
    "yalla.restart": restart,
    "yalla.showLog": () => log.show(),
  };
  context.subscriptions.push(
    log,
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(name, reportingErrors(run)),
    ),
    vscode.window.registerWebviewViewProvider(ProjectView.id, view),
    showStatus(running),
    offerSetup(running, context.workspaceState),
    vscode.workspace.onDidGrantWorkspaceTrust(() => restart()),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("yalla.serverPath")) await restart();
      else if (change.affectsConfiguration("yalla")) await running.sendSettings();
    }),
  );
  void restart();
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}

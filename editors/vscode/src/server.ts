/** The language server's life: starting it, stopping it, and what it has found. */

import { homedir } from "node:os";
import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  LanguageClient,
  RevealOutputChannelOn,
  State,
} from "vscode-languageclient/node";

import type { Installation } from "./installation";

export type ServerState = "restricted" | "missing" | "starting" | "running" | "stopped";

export class Server {
  state: ServerState = "stopped";
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChangeState = this.changes.event;
  private current: LanguageClient | undefined;
  private lastRestart = Promise.resolve();

  constructor(
    private readonly installation: Installation,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  get client(): LanguageClient {
    if (!this.current?.isRunning()) throw new Error("the server is not running");
    return this.current;
  }

  findings(uri: vscode.Uri, code: string): vscode.Diagnostic[] {
    return (this.current?.diagnostics?.get(uri) ?? []).filter((found) => found.code === code);
  }

  /** Restarts take turns, as two clients would fight over the server's commands. */
  restart(): Promise<void> {
    const restart = this.lastRestart.then(() => this.stop()).then(() => this.start());
    this.lastRestart = restart.catch(() => this.enter("stopped"));
    return restart;
  }

  async stop(): Promise<void> {
    const client = this.current;
    this.current = undefined;
    // A server that does not shut down in time is killed, which is as good.
    if (client?.isRunning()) await client.dispose().catch(() => undefined);
  }

  async sendSettings(): Promise<void> {
    if (!this.current?.isRunning()) return;
    await this.current.sendNotification(DidChangeConfigurationNotification.type, {
      settings: { yalla: settings() },
    });
  }

  private async start(): Promise<void> {
    const command = vscode.workspace.isTrusted && this.installation.findServer();
    if (!command) {
      this.enter(vscode.workspace.isTrusted ? "missing" : "restricted");
      if (this.state === "missing") void offerToInstall();
      return;
    }
    this.log.info(`Starting ${command}`);
    this.installation.addToTerminals();
    this.current = new LanguageClient(
      "yalla",
      { command, options: { cwd: homedir() } },
      {
        documentSelector: [{ scheme: "file", language: "cpp" }],
        initializationOptions: settings,
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
      },
    );
    this.current.onDidChangeState(({ newState }) => {
      if (newState === State.Starting) this.enter("starting");
      else this.enter(newState === State.Running ? "running" : "stopped");
    });
    await this.current.start();
  }

  private enter(state: ServerState): void {
    this.state = state;
    void vscode.commands.executeCommand("setContext", "yalla.isRunning", state === "running");
    this.changes.fire();
  }
}

function settings(): unknown {
  return vscode.workspace.getConfiguration().get("yalla");
}

async function offerToInstall(): Promise<void> {
  const [install, locate] = ["Install", "Set Its Path"];
  const choice = await vscode.window.showInformationMessage(
    "yalla needs its server. Install it into a Python environment of its own?",
    install,
    locate,
  );
  if (choice === install) await vscode.commands.executeCommand("yalla.install");
  if (choice === locate) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "yalla.serverPath");
  }
}

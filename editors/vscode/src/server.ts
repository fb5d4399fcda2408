/** The language server's life: starting it, stopping it, and what it says of each file. */

import { homedir } from "node:os";
import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  LanguageClient,
  RevealOutputChannelOn,
  ShowMessageNotification,
  State,
} from "vscode-languageclient/node";

import type { Installation } from "./installation";
import { showServerMessage } from "./messages";
import { SettingError } from "./programs";
import { extensions, type FileStatus, SaveRequest, StatusNotification } from "./protocol";

export type ServerState =
  "restricted" | "missing" | "misplaced" | "starting" | "running" | "stopped";

export class Server {
  state: ServerState = "stopped";
  private readonly changes = new vscode.EventEmitter<void>();
  /** Fires for the server's state, and for that of any file. */
  readonly onDidChange = this.changes.event;
  private readonly statuses = new Map<string, FileStatus>();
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

  status(uri: vscode.Uri): FileStatus | undefined {
    return this.statuses.get(uri.toString());
  }

  forget(uri: vscode.Uri): void {
    this.statuses.delete(uri.toString());
  }

  /** Restarts take turns, as two clients would fight over the server's commands. */
  restart(): Promise<void> {
    const restart = this.lastRestart.then(() => this.stop()).then(() => this.start());
    this.lastRestart = restart.catch((error: unknown) =>
      this.enter(error instanceof SettingError ? "misplaced" : "stopped"),
    );
    return restart;
  }

  /** Waits for a start that is under way. */
  async execute<Result>(command: string, ...args: unknown[]): Promise<Result> {
    await this.lastRestart;
    return this.client.sendRequest("workspace/executeCommand", { command, arguments: args });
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
    const client = (this.current = new LanguageClient(
      "yalla",
      { command, options: { cwd: homedir() } },
      {
        documentSelector: [{ scheme: "file", language: "cpp" }],
        initializationOptions: settings,
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
      },
    ));
    client.registerFeature(extensions);
    client.onRequest(SaveRequest, ({ uri }) => save(vscode.Uri.parse(uri)));
    client.onNotification(StatusNotification, (status) => {
      this.statuses.set(vscode.Uri.parse(status.uri).toString(), status);
      this.changes.fire();
    });
    client.onNotification(ShowMessageNotification.type, (it) => showServerMessage(it, this.log));
    client.onDidChangeState(({ newState }) => {
      if (newState === State.Starting) this.enter("starting");
      else this.enter(newState === State.Running ? "running" : "stopped");
    });
    await client.start();
  }

  private enter(state: ServerState): void {
    this.state = state;
    if (state !== "running") this.statuses.clear();
    void vscode.commands.executeCommand("setContext", "yalla.isRunning", state === "running");
    this.changes.fire();
  }
}

function settings(): unknown {
  return vscode.workspace.getConfiguration().get("yalla");
}

async function save(uri: vscode.Uri): Promise<boolean> {
  const document = await vscode.workspace.openTextDocument(uri);
  return !document.isDirty || document.save();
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

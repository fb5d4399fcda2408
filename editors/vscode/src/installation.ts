/** Find yalla's programs, or install the wheel that ships with this extension. */

import { createHash } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";

import { findProgram, requireProgram, run, withProgress } from "./programs";

export class Installation {
  /** A link to the environment in use. Builds run yalla-cc through it, so its path is fixed. */
  private readonly current: string;
  private readonly wheel: string;
  /** Names the wheel, so that an upgraded extension does not start the old server. */
  private readonly receipt: string;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.current = path.join(context.globalStorageUri.fsPath, "server");
    const shipped = context.asAbsolutePath("dist");
    const name = fs.readdirSync(shipped).find((it) => it.endsWith(".whl")) ?? "";
    this.wheel = path.join(shipped, name);
    const digest = createHash("sha256").update(fs.readFileSync(this.wheel)).digest("hex");
    this.receipt = `installed-${digest.slice(0, 16)}`;
  }

  findServer(): string | undefined {
    const configured = vscode.workspace.getConfiguration("yalla").get<string>("serverPath");
    if (configured) return requireProgram(configured, "yalla.serverPath");
    const isInstalled = fs.existsSync(path.join(this.current, this.receipt));
    const own = path.join(this.current, "bin", "yalla-lsp");
    return findProgram("yalla-lsp") ?? (isInstalled ? own : undefined);
  }

  /** From the same installation as the server, since they share a cache. */
  program(name: "yalla" | "yalla-cc"): string {
    const server = this.findServer();
    if (!server) throw new Error("the server is not installed");
    return path.join(path.dirname(server), name);
  }

  /** Into the spare one of two environments, so that a failure leaves the other at work. */
  async install(): Promise<void> {
    const configured = vscode.workspace.getConfiguration("yalla").get("pythonPath", "python3");
    const python = requireProgram(configured, "yalla.pythonPath");
    const cwd = path.dirname(this.current);
    fs.mkdirSync(cwd, { recursive: true });
    const inUse = fs.existsSync(this.current) && path.basename(fs.realpathSync(this.current));
    const spare = path.join(cwd, inUse === "server-a" ? "server-b" : "server-a");
    await withProgress("Installing the yalla server", async (token) => {
      const options = { cwd, log: this.log, token };
      await run(python, ["-m", "venv", "--clear", spare], options);
      const pip = ["-m", "pip", "install", "--disable-pip-version-check", this.wheel];
      await run(path.join(spare, "bin", "python"), pip, options);
    });
    fs.writeFileSync(path.join(spare, this.receipt), "");
    this.switchTo(spare);
  }

  /** So that `yalla` and `yalla-cc` can be typed in a terminal, as the server's advice has it. */
  addToTerminals(): void {
    const folder = path.dirname(this.program("yalla-cc"));
    this.context.environmentVariableCollection.clear();
    if (!findProgram("yalla-cc")) {
      this.context.environmentVariableCollection.append("PATH", path.delimiter + folder);
    }
  }

  private switchTo(environment: string): void {
    const link = `${this.current}.new`;
    fs.rmSync(link, { force: true });
    fs.symlinkSync(path.basename(environment), link);
    // The first release kept its environment where the link now goes.
    if (fs.lstatSync(this.current, { throwIfNoEntry: false })?.isDirectory()) {
      fs.rmSync(this.current, { recursive: true });
    }
    fs.renameSync(link, this.current);
  }
}

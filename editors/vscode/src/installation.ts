/** Find yalla's programs, or install the wheel that ships with this extension. */

import * as fs from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";

import { findProgram, run, withProgress } from "./programs";

export class Installation {
  private readonly environment: string;
  private readonly wheel: string;
  /** Written last, so that an install that was cut short, or is for another version, is redone. */
  private readonly receipt: string;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const { version } = context.extension.packageJSON as { version: string };
    // The path has no version in it, since builds are configured to run yalla-cc from here.
    this.environment = path.join(context.globalStorageUri.fsPath, "server");
    this.wheel = context.asAbsolutePath(`dist/yalla_lsp-${version}-py3-none-any.whl`);
    this.receipt = path.join(this.environment, `installed-${version}`);
  }

  findServer(): string | undefined {
    const configured = vscode.workspace.getConfiguration("yalla").get<string>("serverPath");
    if (configured) return required(configured, "yalla.serverPath");
    const own = path.join(this.environment, "bin", "yalla-lsp");
    return findProgram("yalla-lsp") ?? (fs.existsSync(this.receipt) ? own : undefined);
  }

  /** From the same installation as the server, since they share a cache. */
  program(name: "yalla" | "yalla-cc"): string {
    const server = this.findServer();
    if (!server) throw new Error("the server is not installed");
    return path.join(path.dirname(server), name);
  }

  async install(): Promise<void> {
    const configured = vscode.workspace.getConfiguration("yalla").get("pythonPath", "python3");
    const python = required(configured, "yalla.pythonPath");
    const cwd = path.dirname(this.environment);
    fs.mkdirSync(cwd, { recursive: true });
    await withProgress("Installing the yalla server", async (token) => {
      const options = { cwd, log: this.log, token };
      await run(python, ["-m", "venv", "--clear", this.environment], options);
      const pip = ["-m", "pip", "install", "--disable-pip-version-check", this.wheel];
      await run(path.join(this.environment, "bin", "python"), pip, options);
    });
    fs.writeFileSync(this.receipt, "");
  }

  /** So that a build in the terminal can say `yalla-cc`, as the server's advice does. */
  addToTerminals(): void {
    const folder = path.dirname(this.program("yalla-cc"));
    this.context.environmentVariableCollection.clear();
    if (!findProgram("yalla-cc")) {
      this.context.environmentVariableCollection.append("PATH", path.delimiter + folder);
    }
  }
}

function required(name: string, setting: string): string {
  const found = findProgram(name);
  if (!found) throw new Error(`cannot find ${name}; set ${setting} to a full path`);
  return found;
}

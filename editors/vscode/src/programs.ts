/** Find and run other programs, never through a shell. */

import { execFile } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";

/** Relative entries of PATH are skipped, as they would lead into the project. */
export function findProgram(name: string): string | undefined {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const candidates = name.includes(path.sep) ? [name] : folders.map((f) => path.join(f, name));
  return candidates.find((candidate) => path.isAbsolute(candidate) && isProgram(candidate));
}

export class SettingError extends Error {}

export function requireProgram(name: string, setting: string): string {
  const found = findProgram(name);
  if (!found) throw new SettingError(`cannot run ${name}; set ${setting} to a program's full path`);
  return found;
}

function isProgram(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

interface RunOptions {
  cwd: string;
  log: vscode.LogOutputChannel;
  token: vscode.CancellationToken;
}

/** Resolves to the program's output, or rejects with the last thing that it complained of. */
export function run(program: string, args: string[], options: RunOptions): Promise<string> {
  const { cwd, log, token } = options;
  log.info(`Running ${[program, ...args].join(" ")}`);
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { cwd, maxBuffer: Infinity }, (error, out, err) => {
      listener.dispose();
      if (err) log.warn(err.trim());
      if (token.isCancellationRequested) reject(new vscode.CancellationError());
      else if (error) reject(new Error(lastLine(err || out) || error.message));
      else resolve(out);
    });
    const listener = token.onCancellationRequested(() => child.kill("SIGINT"));
  });
}

export function withProgress<Result>(
  title: string,
  work: (token: vscode.CancellationToken) => Promise<Result>,
): Thenable<Result> {
  const options = { title, location: vscode.ProgressLocation.Notification, cancellable: true };
  return vscode.window.withProgress(options, (_, token) => work(token));
}

function lastLine(text: string): string {
  return (text.trim().split("\n").pop() ?? "").replace(/^yalla: /, "");
}

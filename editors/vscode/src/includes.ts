/** Run one of the server's commands on an include: the one at the cursor, or one picked. */

import * as vscode from "vscode";
import { CodeActionRequest, type Command } from "vscode-languageclient/node";

import type { Server } from "./server";

export async function pickInclude(server: Server, name: string): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return;
  const { document } = editor;
  const lines = Array.from({ length: document.lineCount }, (_, line) => document.lineAt(line));
  const includes = await Promise.all(
    lines
      .filter(({ text }) => /#\s*include\b/.test(text))
      .map(async ({ text, lineNumber }) => ({
        label: text.trim(),
        lineNumber,
        command: await offeredCommand(server, document, lineNumber, name),
      })),
  );
  const choices = includes.filter(({ command }) => command);
  if (!choices.length) throw new Error("that applies to no include of this file");
  const chosen =
    choices.find(({ lineNumber }) => lineNumber === editor.selection.active.line) ??
    (await vscode.window.showQuickPick(choices, { title: choices[0]?.command?.title }));
  if (chosen?.command) {
    await vscode.commands.executeCommand(name, ...(chosen.command.arguments as unknown[]));
  }
}

/** Asks this server alone, as clangd may be busy for seconds. */
async function offeredCommand(
  server: Server,
  document: vscode.TextDocument,
  line: number,
  name: string,
): Promise<Command | undefined> {
  const start = { line, character: 0 };
  const actions = await server.client.sendRequest(CodeActionRequest.type, {
    textDocument: server.client.code2ProtocolConverter.asTextDocumentIdentifier(document),
    range: { start, end: start },
    context: { diagnostics: [] },
  });
  return actions
    ?.map(({ command }) => command)
    .find((command): command is Command => typeof command === "object" && command.command === name);
}

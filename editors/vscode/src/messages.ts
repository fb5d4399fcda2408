/** Tell the user what went wrong. */

import * as vscode from "vscode";

export function reportingErrors(work: () => unknown): () => Promise<void> {
  return async () => {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof vscode.CancellationError)) void showError(error);
    }
  };
}

async function showError(error: unknown): Promise<void> {
  const message = error instanceof Error ? error.message : String(error);
  // A notification would turn `[text](command:...)` in a file's name into a button.
  const text = `yalla: ${message.replaceAll("](", "] (")}`;
  if (await vscode.window.showErrorMessage(text, "Show the Log")) {
    await vscode.commands.executeCommand("yalla.showLog");
  }
}

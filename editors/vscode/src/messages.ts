/** Tell the user what has happened. A message with a button is shown whole; any other is cut. */

import * as vscode from "vscode";
import { MessageType, type ShowMessageParams } from "vscode-languageclient/node";

const FITS_ON_A_LINE = 50;

export function reportingErrors<Arguments extends unknown[]>(
  work: (...args: Arguments) => unknown,
): (...args: Arguments) => Promise<void> {
  return async (...args) => {
    try {
      await work(...args);
    } catch (error) {
      if (error instanceof vscode.CancellationError) return;
      const message = error instanceof Error ? error.message : String(error);
      // A notification would turn `[text](command:...)` in a file's name into a button.
      void showError(`yalla: ${message.replaceAll("](", "] (")}`);
    }
  };
}

export function showServerMessage(
  { type, message }: ShowMessageParams,
  log: vscode.LogOutputChannel,
): void {
  log.info(message);
  const buttons = message.length > FITS_ON_A_LINE ? ["OK"] : [];
  if (type === MessageType.Error) void showError(message);
  else if (type === MessageType.Warning) void vscode.window.showWarningMessage(message, ...buttons);
  else void vscode.window.showInformationMessage(message, ...buttons);
}

async function showError(text: string): Promise<void> {
  if (await vscode.window.showErrorMessage(text, "Show the Log")) {
    await vscode.commands.executeCommand("yalla.showLog");
  }
}

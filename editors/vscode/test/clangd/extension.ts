/** Starts the real clangd. Its own extension is only in marketplaces, which tests do not reach. */

import { LanguageClient } from "vscode-languageclient/node";

export async function activate(): Promise<void> {
  const server = { command: "clangd-19", args: ["--background-index=false", "--log=error"] };
  await new LanguageClient("clangd", server, { documentSelector: ["cpp"] }).start();
}

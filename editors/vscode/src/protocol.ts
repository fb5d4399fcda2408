/** What this server adds to the protocol. docs/editors.md describes it. */

import {
  type ClientCapabilities,
  type Command,
  NotificationType,
  RequestType,
  type StaticFeature,
} from "vscode-languageclient/node";

export interface FileStatus {
  uri: string;
  kind: string;
  label: string;
  detail: string;
  /** The most wanted first. */
  commands: Command[];
}

export const StatusNotification = new NotificationType<FileStatus>("yalla/status");
export const SaveRequest = new RequestType<{ uri: string }, boolean, void>("yalla/save");

export const extensions: StaticFeature = {
  fillClientCapabilities(capabilities: ClientCapabilities) {
    capabilities.experimental = { yalla: ["status", "save", "build"] };
  },
  initialize: () => undefined,
  getState: () => ({ kind: "static" }),
  clear: () => undefined,
};

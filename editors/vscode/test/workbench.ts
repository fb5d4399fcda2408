/** Real VS Code, served by code-server and driven through Chromium as a user would. */

import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import { createInterface } from "node:readline";
import { chromium, type Locator, type Page } from "playwright-core";

const QUIET_SETTINGS = {
  "chat.disableAIFeatures": true,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

export interface Setup {
  /** Where VS Code keeps its state, and the screenshots go. */
  scratch: string;
  project: string;
  chromium: string;
  vsix: string;
  unpackedExtension: string;
  settings: object;
}

export async function withWorkbench(
  setup: Setup,
  use: (it: Workbench) => Promise<void>,
): Promise<void> {
  const inScratch = (name: string) => path.join(setup.scratch, name);
  writeSettings(setup, {});
  fs.cpSync(setup.unpackedExtension, inScratch("extensions/unpacked"), { recursive: true });
  const password = randomUUID();
  const env = {
    ...process.env,
    PASSWORD: password,
    EXTENSIONS_GALLERY: "{}",
    XDG_DATA_HOME: setup.scratch,
  };
  const state = [
    `--config=${inScratch("config.yaml")}`,
    `--user-data-dir=${inScratch("data")}`,
    `--extensions-dir=${inScratch("extensions")}`,
  ];
  execFileSync("code-server", [...state, "--install-extension", setup.vsix], { env });

  const browser = await chromium.launch({
    executablePath: setup.chromium,
    args: ["--disable-gpu", "--disable-quic"],
  });
  const flags = [
    "--bind-addr=127.0.0.1:0",
    "--disable-telemetry",
    "--disable-update-check",
    "--disable-proxy",
  ];
  const server = spawn("code-server", [...state, ...flags], {
    env,
    detached: true, // as a group, so that the language servers end with it
    stdio: ["ignore", "pipe", "inherit"],
  });
  try {
    const page = await browser.newPage({
      viewport: { width: 1280, height: 800 },
      deviceScaleFactor: 1.5,
    });
    const workbench = new Workbench(page, setup.scratch);
    page.setDefaultTimeout(Number(process.env.YALLA_TEST_PATIENCE_MS ?? 240_000));
    await page.goto(`${await address(server.stdout)}?folder=${encodeURIComponent(setup.project)}`);
    await page.getByPlaceholder("password").fill(password);
    await page.keyboard.press("Enter");
    await use(workbench).finally(() => workbench.screenshot("last"));
  } finally {
    if (server.pid) process.kill(-server.pid, "SIGKILL");
    await browser.close();
  }
}

/** Served VS Code reads the settings that are a machine's from a file of their own. */
export function writeSettings(setup: Setup, changes: object): void {
  const settings = JSON.stringify({ ...QUIET_SETTINGS, ...setup.settings, ...changes });
  for (const scope of ["User", "Machine"]) {
    const folder = path.join(setup.scratch, "data", scope);
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(path.join(folder, "settings.json"), settings);
  }
}

async function address(log: NodeJS.ReadableStream): Promise<string> {
  for await (const line of createInterface(log)) {
    const listening = /listening on (http:\S+)/.exec(line)?.[1];
    if (listening) return listening;
  }
  throw new Error("code-server did not start");
}

export class Workbench {
  constructor(
    readonly page: Page,
    private readonly scratch: string,
  ) {}

  /** Waits for an element to show the text. The editor draws its spaces as non-breaking ones. */
  async see(selector: string, text: string | RegExp): Promise<Locator> {
    const found = this.page.locator(selector, { hasText: text }).filter({ visible: true }).first();
    await found.waitFor();
    return found;
  }

  async click(selector: string, text: string | RegExp): Promise<void> {
    await (await this.see(selector, text)).click();
    await this.page.mouse.move(0, 0); // or a tooltip may cover the next thing to click
  }

  async open(name: string): Promise<void> {
    await this.page.getByRole("treeitem", { name }).first().dblclick();
    await this.see(".tab.active", name);
  }

  async command(title: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.page.locator(".quick-input-box input").fill(`>${title}`);
    await this.click(".quick-input-list .monaco-list-row", title);
  }

  /** Goes to a problem, from the list of them, and applies one of its quick fixes. */
  async fix(problem: RegExp, title: string): Promise<void> {
    await this.command("Problems: Focus on Problems View");
    await (await this.see(".markers-panel .monaco-list-row", problem)).dblclick();
    const action = this.page.locator(".action-widget .monaco-list-row", { hasText: title }).first();
    // The menu closes if the diagnostics change under it.
    for (let attempt = 1; ; attempt++) {
      try {
        await this.page.keyboard.press("Control+.");
        await action.waitFor({ timeout: 5000 });
        await this.screenshot(title);
        await action.dispatchEvent("click", {}, { timeout: 5000 });
        return;
      } catch (error) {
        if (attempt === 20) throw error;
        await this.page.keyboard.press("Escape");
      }
    }
  }

  async saveOnceShowing(text: RegExp): Promise<void> {
    await this.click(".view-line", text);
    await this.see(".tab.active.dirty", "");
    await this.page.keyboard.press("Control+S");
    await this.page.locator(".tab.active.dirty").waitFor({ state: "detached" });
  }

  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: path.join(this.scratch, `${name}.png`) });
  }
}

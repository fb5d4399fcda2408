/** A user's first session, beside clangd. tests/server/test_editors.py runs it. */

import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";

import { withWorkbench, type Workbench, writeSettings } from "./workbench";

const STATUS = ".statusbar-item";
const LENS = ".codelens-decoration";
const BUTTON = ".monaco-button";
const MARK = /yalla:\ssubstitute/;

const inProject = (name: string) => path.join(setup.project, name);

/** The user's server path is a script that leaves a trace, and so is the workspace's. */
async function stayOffUntilTrusted(code: Workbench): Promise<void> {
  await code.open("main.cpp");
  await code.click(STATUS, "yalla: off");
  await code.see(BUTTON, /^Trust$/);
  assert(!fs.existsSync(inProject("probe.ran")));
}

async function mendTheServerPath(code: Workbench): Promise<void> {
  fs.chmodSync(inProject("probe"), 0o644);
  await code.click(BUTTON, /^Trust$/);
  await code.page.getByRole("button", { name: /^Close Modal Editor/ }).click();
  await code.see(STATUS, "yalla: wrong server path");
  await code.see(".notification-toast", /set yalla\.serverPath/);
  await code.command("Notifications: Clear All Notifications");
  writeSettings(setup, { "yalla.serverPath": "" });
  await code.see(STATUS, "yalla: not installed");
  fs.chmodSync(inProject("probe"), 0o755);
}

async function installAndSetUp(code: Workbench): Promise<void> {
  await code.click(BUTTON, /^Install$/);
  await code.see(STATUS, "yalla: not set up");
  await code.see(LENS, /Set\sthe\sproject\sup/);
  await code.screenshot("not set up");
  await code.click(BUTTON, "Set the project up (runs CMake)");
  await code.see(STATUS, "yalla: not built yet");
  await code.see(`${LENS} a`, /^Substitute$/);
  await code.screenshot("set up");
  await code.click(BUTTON, /^OK$/);
}

async function buildFastThenSlow(code: Workbench): Promise<void> {
  await code.click(`${LENS} a`, /^Substitute$/);
  await code.see(STATUS, "yalla: ready to build");
  await code.click(`${LENS} a`, /^Build$/);
  await code.see(STATUS, /yalla: fast build, \d/);
  await code.see(LENS, /The\slast\sbuild\swas\sfast/);
  await code.see(".terminal-wrapper", "Built target");

  fs.appendFileSync(inProject("CMakeLists.txt"), "add_compile_definitions(ANOTHER)\n");
  await code.click(`${LENS} a`, /^Build$/);
  await code.click(STATUS, /yalla: slow build, \d/);
  await code.see(".notification-toast", /The last build was slow: .*\(plain\), as /);
  await code.command("View: Toggle Panel Visibility");
  await code.click(".view-line", /cstdio/); // or the status bar keeps the focus, and its tooltip
  await code.screenshot("slow");
  await code.command("Notifications: Clear All Notifications");
}

async function cancelAnInstallAndBuildAgain(code: Workbench): Promise<void> {
  await code.command("yalla: Install the Server");
  await code.click(BUTTON, /^Cancel$/);
  await code.click(".view-line", /printf/);
  await code.page.keyboard.press("End");
  await code.page.keyboard.type(' std::printf("edited %d", 2);');
  await code.saveOnceShowing(/edited/);
  await code.see(LENS, /Lightweight\sheader/);
  await code.click(`${LENS} a`, /^Build$/);
  await code.see(LENS, /was\sfast.*against.*before/);
  await code.screenshot("fast");
  await code.click(`${LENS} a`, /Lightweight\sheader/);
  await code.page.locator(".tab.active", { hasNotText: "main.cpp" }).waitFor();
  await code.command("View: Close Editor");
}

async function restoreAndReadCosts(code: Workbench): Promise<void> {
  fs.rmSync(inProject(".yalla.toml"));
  await code.open("main.cpp");
  await code.click(".view-line", MARK);
  await code.command("yalla: Restore a Header");
  await code.see(STATUS, "yalla: 1 costly include");
  await code.see(LENS, /headers.*lines.*symbols\sused/);
  assert.equal(await code.page.locator(LENS).filter({ visible: true }).count(), 1);
  await code.see(".view-line", /newSize:/); // a hint of clangd's
}

async function useTheChart(code: Workbench): Promise<void> {
  await code.command("yalla: Scan the Project's Includes");
  const chart = code.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  const first = chart.locator("tbody tr").first().locator("td");
  assert.equal((await first.first().innerText()).trim(), "Eigen/Dense");
  await code.see(LENS, await first.nth(1).innerText());
  for (let click = 0; click < 2; click++)
    await chart.getByRole("button", { name: /^Include/ }).click();
  const names = await chart.locator("tbody td:first-child").allInnerTexts();
  assert.deepEqual(
    names,
    [...names].sort((a, b) => b.localeCompare(a)),
  );
  await chart.getByRole("button", { name: "Lines read" }).click();
  await code.command("Notifications: Clear All Notifications");
  await code.click(".view-line span span", /^Eigen\/Dense|^<Eigen\/Dense>/);
  await code.page.keyboard.press("Control+K");
  await code.page.keyboard.press("Control+I");
  await code.see(".monaco-hover", /symbols used.*Eigen::.*Heaviest nested headers/s);
  await code.screenshot("hover");
  await code.page.keyboard.press("Escape");

  await chart.getByRole("button", { name: "Substitute Eigen/Dense" }).dblclick();
  await chart.getByRole("button", { name: "Restore Eigen/Dense" }).waitFor();
  await code.see(STATUS, /yalla: (ready|fast)/);
  await code.command("Notifications: Clear All Notifications");
  await code.screenshot("substituted");

  await code.page.setViewportSize({ width: 800, height: 800 });
  await code.page.waitForFunction("innerWidth === 800");
  await code.screenshot("narrow");
  assert(((await chart.locator(".bar").first().boundingBox())?.width ?? 0) > 60);
  await code.page.setViewportSize({ width: 1280, height: 800 });
}

async function readTheWalkthrough(code: Workbench): Promise<void> {
  await code.command("Welcome: Open Walkthrough");
  await code.click(".quick-input-list .monaco-list-row", "Faster C++ recompiles");
  await code.see(".getting-started-step", "Set the project up");
  assert.equal(await code.page.getByText("Get the server").count(), 0);
}

async function mendTheBox(code: Workbench): Promise<void> {
  await code.open("mixer.cpp");
  await code.fix(/yield/, "Add yield here");
  await code.saveOnceShowing(/yield\(\)/);
  await code.fix(/prefetch/, "Insert prefetch for right");
  await code.saveOnceShowing(/prefetch_envelope\(inputs::right/);
}

const [scratch, project, chromium, python] = process.argv.slice(2);
assert(scratch && project && chromium && python);
const setup = {
  scratch,
  project,
  chromium,
  vsix: path.join(__dirname, "../../yalla.vsix"),
  unpackedExtension: path.join(__dirname, "clangd"),
  settings: {
    "yalla.pythonPath": python,
    "yalla.serverPath": path.join(project, "probe"),
    "terminal.integrated.gpuAcceleration": "off",
    "editor.autoClosingBrackets": "never",
    "editor.autoClosingQuotes": "never",
    "editor.quickSuggestions": { other: "off" },
    "editor.suggestOnTriggerCharacters": false,
    "editor.minimap.enabled": false,
    "explorer.autoReveal": false,
    "workbench.colorTheme": "Default Dark Modern",
  },
};
void withWorkbench(setup, async (code) => {
  for (const step of [
    stayOffUntilTrusted,
    mendTheServerPath,
    installAndSetUp,
    buildFastThenSlow,
    cancelAnInstallAndBuildAgain,
    restoreAndReadCosts,
    useTheChart,
    mendTheBox,
    readTheWalkthrough,
  ]) {
    console.log(`${step.name}, at ${Math.round(process.uptime())} s`);
    await step(code);
  }
});

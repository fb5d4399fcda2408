/** A user's first session, beside clangd. tests/server/test_editors.py runs it, and checks the files. */

import assert from "node:assert/strict";
import * as path from "node:path";

import { withWorkbench, type Workbench } from "./workbench";

const STATUS = ".statusbar-item";
const LENS = ".codelens-decoration";
const BUTTON = ".monaco-button";
const MARK = /yalla:\ssubstitute/;

async function trustAndInstall(code: Workbench): Promise<void> {
  await code.open("main.cpp");
  await code.click(STATUS, "yalla: off");
  await code.click(BUTTON, /^Trust$/);
  await code.page.getByRole("button", { name: /^Close Modal Editor/ }).click();
  await code.click(BUTTON, /^Install$/);
  await code.open("main.cpp");
  await code.see(STATUS, "yalla: 1 costly include");
}

async function readCosts(code: Workbench): Promise<void> {
  await code.see(LENS, /headers.*lines.*symbols\sused/);
  await code.see(".view-line", /Dense>.*k\slines.*used/);
  await code.see(".view-line", /newSize:/); // a hint of clangd's
}

async function readHover(code: Workbench): Promise<void> {
  await code.click(".view-line span span", /^Eigen\/Dense|^<Eigen\/Dense>/);
  await code.page.keyboard.press("Control+K");
  await code.page.keyboard.press("Control+I");
  await code.see(".monaco-hover", /symbols used.*Eigen::.*Heaviest nested headers/s);
  await code.screenshot("hover");
  await code.page.keyboard.press("Escape");
}

async function substitute(code: Workbench): Promise<void> {
  await code.fix(/This include costs/, "Substitute this header");
  await code.saveOnceShowing(MARK);
  await code.see(LENS, /ms\sbefore/);
  await code.click(BUTTON, "Reconfigure");
  await code.see(STATUS, "yalla: substituted");
  await code.click(`${LENS} a`, /Lightweight\sheader/);
  await code.page.locator(".tab.active", { hasNotText: "main.cpp" }).waitFor();
  await code.command("View: Close Editor");
}

async function restoreAndSubstituteFromTheChart(code: Workbench): Promise<void> {
  await code.open("main.cpp");
  await code.click(".view-line", MARK);
  await code.command("yalla: Restore a Header");
  await code.see(STATUS, "yalla: 1 costly include");

  await code.command("yalla: Scan the Project's Includes");
  const chart = code.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  const first = chart.locator("tbody td").first();
  assert.equal(await first.innerText(), "Eigen/Dense");
  for (let click = 0; click < 2; click++)
    await chart.getByRole("button", { name: /^Include/ }).click();
  const names = await chart.locator("tbody td:first-child").allInnerTexts();
  assert.deepEqual(
    names,
    [...names].sort((a, b) => b.localeCompare(a)),
  );
  await chart.getByRole("button", { name: "Lines read" }).click();
  await code.command("Notifications: Clear All Notifications");
  await readHover(code);

  await chart.getByRole("button", { name: "Substitute Eigen/Dense" }).click();
  await code.saveOnceShowing(MARK);
  await code.see(LENS, /ms\sbefore/);
  await code.command("Notifications: Clear All Notifications");
  await code.screenshot("substituted");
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
    "editor.minimap.enabled": false,
    "explorer.autoReveal": false,
    "workbench.colorTheme": "Default Dark Modern",
  },
};
void withWorkbench(setup, async (code) => {
  for (const step of [
    trustAndInstall,
    readCosts,
    substitute,
    restoreAndSubstituteFromTheChart,
    mendTheBox,
  ]) {
    console.log(`${step.name}, at ${Math.round(process.uptime())} s`);
    await step(code);
  }
});

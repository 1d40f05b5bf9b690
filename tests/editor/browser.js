// Installs the .vsix in code-server, and uses it from Chromium. test_dap.py runs it.
"use strict";

const { execFileSync, spawn } = require("child_process");
const fs = require("fs");
const path = require("path");
const { chromium } = require("playwright-core");

const given = JSON.parse(process.argv[2]);
const PATIENCE_MS = 120_000;
const SETTINGS = {
  ...(given.core ? {} : { "jvmscope.path": given.jvmscope }),
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "telemetry.telemetryLevel": "off",
  "git.enabled": false,
  "editor.minimap.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "debug.internalConsoleOptions": "neverOpen",
  "debug.openDebug": "openOnSessionStart",
};
// With no gallery, the editor asks no marketplace about its extensions.
const env = {
  PATH: `${path.dirname(given.server)}:${process.env.PATH}`,
  HOME: given.home,
  EXTENSIONS_GALLERY: "{}",
};

function startServer() {
  const data = path.join(given.home, ".local/share/code-server");
  for (const scope of ["User", "Machine"]) {
    fs.mkdirSync(path.join(data, scope), { recursive: true });
    fs.writeFileSync(path.join(data, scope, "settings.json"), JSON.stringify(SETTINGS));
  }
  execFileSync(given.server, ["--install-extension", given.vsix], { env, stdio: "inherit" });
  const options = ["--bind-addr=127.0.0.1:0", "--auth=password", "--disable-telemetry"];
  options.push("--disable-update-check", "--disable-workspace-trust", "--disable-proxy");
  return spawn(given.server, options, { env, stdio: ["ignore", "pipe", "inherit"] });
}

function addressOf(server) {
  return new Promise((resolve, reject) => {
    let said = "";
    server.stdout.on("data", (chunk) => {
      const found = /http:\/\/127\.0\.0\.1:\d+\//.exec((said += chunk));
      if (found) resolve(found[0]);
    });
    server.on("exit", () => reject(new Error(`code-server ended:\n${said}`)));
  });
}

function row(page, area, text) {
  return page.locator(`${area} .monaco-list-row`).filter({ hasText: text }).first();
}

// The palette lists only the commands that were known when it opened, and extensions load late.
async function runCommand(page, title) {
  const deadline = Date.now() + PATIENCE_MS;
  const timeout = 10_000;
  for (;;) {
    try {
      await page.keyboard.press("F1");
      await page.locator(".quick-input-box input").fill(`>${title}`, { timeout });
      await row(page, ".quick-input-list", title).waitFor({ timeout });
      return await page.keyboard.press("Enter");
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await page.keyboard.press("Escape");
    }
  }
}

// Only the rows in view exist, and the frame is below the one that the editor selects.
async function selectFrame(page, name) {
  const deadline = Date.now() + PATIENCE_MS;
  const frame = row(page, ".debug-call-stack", name);
  await page.locator(".debug-call-stack .monaco-list-row.selected").first().click();
  while (!(await frame.isVisible()) && Date.now() < deadline) {
    await page.locator(".debug-call-stack .monaco-list").press("ArrowDown");
  }
  await frame.click();
}

async function showOrder(page) {
  await selectFrame(page, "Browsed.handle(");
  await page.locator(".tab.active", { hasText: "Browsed.java" }).waitFor();
  await row(page, ".debug-variables", /quantity\s*=\s*42/).waitFor();
  await row(page, ".debug-variables", /order\s*=/).locator(".monaco-tl-twistie").click();
  await row(page, ".debug-variables", /customer\s*=\s*"Zoë"/).waitFor();
}

async function openCore(page) {
  await runCommand(page, "jvmscope: Open a Core Dump");
  await page.locator(".quick-input-title", { hasText: "Open a Core Dump" }).waitFor();
  await row(page, ".quick-input-list", "Browsed.java").waitFor();
  await page.locator(".quick-input-box input").fill(given.core);
  await row(page, ".quick-input-list", "stderr").waitFor();
  await page.keyboard.press("Enter");
}

// jvmscope is not on the editor's PATH.
async function findProgram(page) {
  await openCore(page);
  const toast = page.locator(".notification-toast", { hasText: "is not on the editor's PATH" });
  await toast.getByRole("button", { name: "Open Setting" }).click();
  await page.locator(".settings-tabs-widget .action-label", { hasText: "Remote" }).click();
  const box = page.locator('.setting-item-contents[data-key="jvmscope.path"] input');
  await box.fill(given.jvmscope);
  await box.press("Enter");
  await page.locator('.setting-item-contents.is-configured[data-key="jvmscope.path"]').waitFor();
  await runCommand(page, "View: Close All Editors");
}

async function stop(page) {
  await page.locator('.debug-toolbar [aria-label^="Stop"], .debug-toolbar [aria-label^="Disconnect"]').first().click();
  await page.locator(".debug-toolbar").waitFor({ state: "hidden" });
  await runCommand(page, "View: Close All Editors");
}

async function disassemble(page) {
  const marked = page.locator(".disassembly-view .monaco-list-row", {
    has: page.locator('[class*="codicon-debug-stackframe"]'),
  });
  const top = row(page, ".debug-call-stack", /#\d+ store/);
  await top.click({ button: "right" });
  await page.getByRole("menuitem", { name: "Open Disassembly View" }).click({ delay: 300 });
  await marked.filter({ hasText: "mov" }).waitFor();
  const fault = await marked.first().innerText();
  await row(page, ".debug-call-stack", "Java_Crasher_writeTo").click();
  await marked.filter({ hasNotText: fault.trim().split(/\s/)[0] }).waitFor();
  await top.click();
  await marked.filter({ hasText: fault.trim().split(/\s/)[0] }).filter({ hasText: "mov" }).waitFor();
  if (await row(page, ".disassembly-view", "??").count()) throw new Error("filler rows are shown");
  await row(page, ".debug-call-stack", /Crasher\.writeTo.*Native Method/).waitFor();
  await selectFrame(page, "Browsed.handle(");
  await marked.filter({ hasText: /=>\s6:\sinvokeinterface/ }).waitFor();
}

async function browseCore(page) {
  await openCore(page);
  await page.locator(".exception-widget", { hasText: "SIGSEGV" }).waitFor();
  await showOrder(page);
  await page.screenshot({ path: given.screenshot });
  await stop(page);
  await openCore(page);
  await page.locator(".exception-widget", { hasText: "SIGSEGV" }).waitFor();
  await disassemble(page);
  await stop(page);
}

async function snapshot(page, pid) {
  await runCommand(page, "jvmscope: Snapshot a Running JVM");
  await page.getByPlaceholder("The JVM to take a snapshot of").fill(String(pid));
  await row(page, ".quick-input-list", new RegExp(`^\\s*${pid}\\s*java`)).click();
}

async function browseSnapshot(page) {
  await snapshot(page, given.pid);
  await selectFrame(page, "Browsed.main(");
  await row(page, ".debug-variables", /args\s*=.*length 0/).waitFor();
  await runCommand(page, "Debug Console: Focus on Debug Console View");
  await page.locator(".repl-input-wrapper").click();
  await page.keyboard.insertText("java.lang.System.props");
  await page.keyboard.press("Enter");
  await row(page, ".repl", /Properties@.*size/).click();
  await row(page, ".repl", /"[a-z.]+"\s*=\s*"/).waitFor();
  await stop(page);
}

async function browseDeadlock(page) {
  await snapshot(page, given.deadlocked);
  await page.locator(".exception-widget", { hasText: /Deadlock.*user-base/ }).waitFor();
  await page.locator(".tab.active", { hasText: "Stuck.java" }).waitFor();
  await row(page, ".debug-call-stack", /user-(base|sub): [A-Z]+, waits for/).waitFor();
  await page.screenshot({ path: given.screenshot.replace(".png", "-deadlock.png") });
  await stop(page);
}

async function debugWithF5(page) {
  await row(page, ".explorer-folders-view", "Walk.java").click();
  await page.locator(".tab.active", { hasText: "Walk.java" }).waitFor();
  await page.locator(".editor-instance .view-lines").click();
  await page.keyboard.press("Control+G");
  await page.locator(".quick-input-box input").fill(`:${given.line}`);
  await row(page, ".quick-input-list", `line ${given.line}`).waitFor();
  await page.keyboard.press("Enter");
  await runCommand(page, "Debug: Toggle Breakpoint");
  await page.locator(".glyph-margin-widgets .codicon-debug-breakpoint").waitFor();
  await page.keyboard.press("F5");
  await row(page, ".debug-variables", /word\s*=\s*"abc"/).waitFor();
  await page.keyboard.press("F11");
  await page.locator(".tab.active", { hasText: "walk.c" }).waitFor();
  await row(page, ".debug-variables", /depth\s*=\s*4/).waitFor();
  await page.screenshot({ path: given.screenshot.replace(".png", "-f5.png") });
  await page.locator('.debug-toolbar [aria-label^="Restart"]').click();
  await row(page, ".debug-variables", /word\s*=\s*"abc"/).waitFor();
  await page.keyboard.press("F5");
  await page.locator(".debug-toolbar").waitFor({ state: "hidden" });
  await runCommand(page, "Debug Console: Focus on Debug Console View");
  await row(page, ".repl", "result -12321").waitFor();
}

// The task that `init` wrote compiles a file that has an error.
async function build(page) {
  await runCommand(page, "Tasks: Run Build Task");
  await page.locator('[id="status.problems"] [aria-label*="Errors: 1"]').click();
  await row(page, ".markers-panel", "not finished").click();
  await page.locator(".tab.active", { hasText: "broken.c" }).waitFor();
}

async function use(page, address) {
  page.setDefaultTimeout(PATIENCE_MS);
  await page.route((url) => url.hostname !== "127.0.0.1", (route) => route.abort());
  const config = fs.readFileSync(path.join(given.home, ".config/code-server/config.yaml"), "utf8");
  const password = /^password: (.*)$/m.exec(config)[1];
  await page.request.post(`${address}login`, { form: { password } });
  await page.goto(`${address}?folder=${encodeURIComponent(given.workspace)}`);
  if (!given.core) return debugWithF5(page);
  await row(page, ".explorer-folders-view", "Browsed.java").waitFor();
  await findProgram(page);
  await browseCore(page);
  await browseSnapshot(page);
  await browseDeadlock(page);
  await build(page);
}

async function main() {
  const server = startServer();
  let browser, page;
  try {
    const address = await addressOf(server);
    const args = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"];
    args.push("--disable-background-networking", "--disable-component-update");
    browser = await chromium.launch({ executablePath: given.chromium, args });
    page = await browser.newPage({ viewport: { width: 1000, height: 760 } });
    await use(page, address);
  } catch (error) {
    await page?.screenshot({ path: given.screenshot.replace(".png", "-failure.png") });
    throw error;
  } finally {
    await browser?.close();
  }
}

// test_dap.py ends the server.
main().then(() => process.exit(0));

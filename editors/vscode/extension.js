// Chooses a target and starts `jvmscope dap`, which does the rest.
"use strict";

const { execFile } = require("child_process");
const fs = require("fs/promises");
const path = require("path");
const vscode = require("vscode");

/** A row for the picker, or undefined if the process is no JVM that this user may read. */
async function describeJvm(pid) {
  try {
    if (!(await fs.readFile(`/proc/${pid}/maps`, "latin1")).includes("/libjvm.so")) {
      return undefined;
    }
    const words = (await fs.readFile(`/proc/${pid}/cmdline`, "utf8")).split("\0");
    return { label: pid, description: path.basename(words[0]), detail: words.slice(1).join(" ") };
  } catch {
    return undefined;
  }
}

async function pickJvm() {
  const pids = (await fs.readdir("/proc")).filter((name) => /^\d+$/.test(name));
  const jvms = (await Promise.all(pids.map(describeJvm))).filter(Boolean);
  if (jvms.length === 0) {
    vscode.window.showErrorMessage("No JVM that you may read is running.");
    return undefined;
  }
  const options = { placeHolder: "The JVM to take a snapshot of", matchOnDetail: true };
  return (await vscode.window.showQuickPick(jvms, options))?.label;
}

function start(configuration) {
  const folder = vscode.workspace.workspaceFolders?.[0];
  return vscode.debug.startDebugging(folder, { type: "jvmscope", ...configuration });
}

async function openCore(clicked) {
  const file = clicked ?? (await vscode.window.showOpenDialog({ title: "Open a Core Dump" }))?.[0];
  return file && start({ name: path.basename(file.fsPath), request: "launch", core: file.fsPath });
}

async function snapshot() {
  const pid = await pickJvm();
  return pid && start({ name: `JVM ${pid}`, request: "attach", pid });
}

function program() {
  return vscode.workspace.getConfiguration("jvmscope").get("path");
}

/** Why the program cannot serve, or undefined. The editor says nothing of an adapter that fails. */
function troubleWithProgram(cwd) {
  return new Promise((resolve) => {
    execFile(program(), ["--version"], { cwd, timeout: 60_000 }, (error, output) => {
      if (error?.code === "ENOENT") {
        resolve(program().includes("/") ? "does not exist" : "is not on the editor's PATH");
      } else if (error?.code === "EACCES") {
        resolve("is not a program that you may run");
      } else {
        resolve(output.startsWith("jvmscope ") ? undefined : "does not answer as jvmscope does");
      }
    }).stdin?.end();
  }).catch(() => "is not a program's name");
}

async function offerSetting(trouble) {
  const message = `"${program()}" ${trouble}. Put jvmscope's path in the setting jvmscope.path.`;
  if (await vscode.window.showErrorMessage(message, "Open Setting")) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "jvmscope.path");
  }
}

async function resolveDebugConfiguration(folder, configuration) {
  // Without a launch.json the configuration is empty, and null makes the editor offer to write one.
  if (!configuration.request) {
    return null;
  }
  const trouble = await troubleWithProgram(folder?.uri.fsPath);
  if (trouble) {
    offerSetting(trouble);
    return undefined;
  }
  const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
  return { sourcePaths: folders, threadStates: true, frameNumbers: true, ...configuration };
}

function createDebugAdapterDescriptor(session) {
  const cwd = session.workspaceFolder?.uri.fsPath;
  return new vscode.DebugAdapterExecutable(program(), ["dap"], { cwd });
}

exports.activate = (context) => {
  context.subscriptions.push(
    vscode.commands.registerCommand("jvmscope.openCore", openCore),
    vscode.commands.registerCommand("jvmscope.snapshot", snapshot),
    vscode.commands.registerCommand("jvmscope.pickJvm", pickJvm),
    vscode.debug.registerDebugConfigurationProvider("jvmscope", { resolveDebugConfiguration }),
    vscode.debug.registerDebugAdapterDescriptorFactory("jvmscope", { createDebugAdapterDescriptor }),
  );
};

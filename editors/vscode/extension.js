// Names `heapreel dap` to VS Code, and adds the controls that its debugger lacks.

const path = require("node:path");
const vscode = require("vscode");

const TYPE = "heapreel";

/** @param {vscode.Uri} [recording] */
async function open(recording) {
  recording ??= (
    await vscode.window.showOpenDialog({ canSelectFiles: false, canSelectFolders: true, title: "Choose a recording" })
  )?.[0];
  if (!recording) return;
  await vscode.debug.startDebugging(vscode.workspace.getWorkspaceFolder(recording), {
    type: TYPE,
    request: "launch",
    name: path.basename(recording.fsPath),
    recording: recording.fsPath,
  });
}

/** @param {"stepBack" | "next"} request */
async function stepByStore(request) {
  await vscode.debug.activeDebugSession?.customRequest(request, { granularity: "instruction" });
}

async function goToTime() {
  const time = (await vscode.window.showInputBox({ prompt: "A time, as in 12, 12.5s, first or mark:NAME" }))?.trim();
  if (!time) return;
  const expression = time.startsWith("@") ? time : `@${time}`;
  await vscode.debug.activeDebugSession?.customRequest("evaluate", { expression, context: "repl" });
}

async function breakOnChange() {
  const name = await vscode.window.showInputBox({ prompt: "A path, perhaps with a comparison, as in Order.total < 0" });
  // Of the breakpoints that an extension can add, only a function's has a name.
  if (name) vscode.debug.addBreakpoints([new vscode.FunctionBreakpoint(name)]);
}

/** @param {vscode.ExtensionContext} context */
exports.activate = (context) => {
  context.subscriptions.push(
    vscode.debug.registerDebugAdapterDescriptorFactory(TYPE, {
      createDebugAdapterDescriptor(session) {
        const command = vscode.workspace.getConfiguration(TYPE).get("path", "heapreel");
        return new vscode.DebugAdapterExecutable(command, ["dap"], { cwd: session.workspaceFolder?.uri.fsPath });
      },
    }),
    vscode.debug.registerDebugConfigurationProvider(TYPE, {
      resolveDebugConfiguration(_folder, configuration) {
        // Without a launch.json it is empty.
        if (!configuration.type) return open().then(() => undefined);
        configuration.sourcePaths ??= vscode.workspace.workspaceFolders?.map((folder) => folder.uri.fsPath);
        return configuration;
      },
    }),
    vscode.commands.registerCommand("heapreel.open", open),
    vscode.commands.registerCommand("heapreel.previousStore", () => stepByStore("stepBack")),
    vscode.commands.registerCommand("heapreel.nextStore", () => stepByStore("next")),
    vscode.commands.registerCommand("heapreel.goToTime", goToTime),
    vscode.commands.registerCommand("heapreel.breakOnChange", breakOnChange),
  );
};

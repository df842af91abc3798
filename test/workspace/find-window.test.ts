import assert from "node:assert/strict";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stateFolders, windowsFolder } from "../../src/files/own-folders";
import { findWindow } from "../../src/workspace/announcements";
import { until, useScratch } from "./scratch";

describe("finding the window for a folder", () => {
  let scratch;
  useScratch((given) => (scratch = given));
  const socketFor = async (folder = scratch.folder) => (await findWindow(folder)).socket;
  const files = () => fs.readdirSync(windowsFolder()).map((name) => join(windowsFolder(), name));
  const rewrite = (file, change) =>
    fs.writeFileSync(file, JSON.stringify({ ...JSON.parse(fs.readFileSync(file, "utf8")), ...change }));
  const patternsIn = (windows) => windows.flatMap(({ values }) => values.rules.map(({ pattern }) => pattern));
  async function denying(pattern, options?) {
    const window = await scratch.window(options);
    window.settings.rules = [{ pattern, verdict: "deny", origin: "user" }];
    await window.servers.check();
    return window;
  }

  it("needs only HOME, and uses a private folder that commands are kept out of", async () => {
    assert.equal((await findWindow(scratch.folder)).message, "No VS Code window with Bash MCP has this folder open.");
    process.env.XDG_STATE_HOME = join(scratch.top, "elsewhere");
    const window = await scratch.window();
    assert.ok(stateFolders().includes(dirname(windowsFolder())));
    delete process.env.XDG_STATE_HOME;
    assert.equal(await socketFor(), window.servers.ownSocket);
    assert.equal(fs.statSync(windowsFolder()).mode & 0o777, 0o700);
  });

  it("takes the innermost and then the latest, through links, and not a folder with a like name", async () => {
    scratch.write("sub/deep/file", "");
    fs.symlinkSync(scratch.path("sub"), join(scratch.top, "link"));
    const inner = await scratch.window({ folders: [scratch.home, join(scratch.top, "link")] });
    const older = await scratch.window();
    // Windows are ordered by the millisecond in which they opened.
    await sleep(2);
    const newer = await scratch.window();
    assert.equal(await socketFor(scratch.path("sub/deep")), inner.servers.ownSocket);
    assert.equal(await socketFor(join(scratch.top, "link/deep")), inner.servers.ownSocket);
    assert.equal(await socketFor(scratch.path("subway")), newer.servers.ownSocket);
    assert.equal(await socketFor(`${scratch.folder}-2`), undefined);
    await Promise.all([inner.close(), newer.close()]);
    assert.equal(await socketFor(scratch.path("sub")), older.servers.ownSocket);
  });

  it("gives the last rules of a closed window, until the next window of that workspace replaces them", async () => {
    const window = await scratch.window();
    window.settings.rules = [{ pattern: "git push", verdict: "deny", origin: "user" }];
    window.settings.env = { TOKEN: "hunter2" };
    window.settingsChanged.fire();
    await window.close();
    const { socket, message, withoutWindow } = await findWindow(scratch.folder);
    assert.deepEqual([socket, patternsIn(withoutWindow.windows)], [undefined, ["git push"]]);
    assert.match(message, /^No VS Code window .* rules of the window that had it open still hold/);
    assert.doesNotMatch(fs.readFileSync(files()[0], "utf8"), /hunter2/);
    await scratch.window();
    await until(() => files().length === 1);
    assert.deepEqual(patternsIn((await findWindow(scratch.folder)).withoutWindow.windows), []);
  });

  it("keeps the rules of a window that closes, though a closed window of an inner folder is nearer", async () => {
    scratch.write("sub/file", "");
    await (await denying("inner", { folders: [scratch.path("sub")] })).close();
    await (await denying("outer")).close();
    const { windows, folders } = (await findWindow(scratch.path("sub"))).withoutWindow;
    assert.deepEqual([patternsIn(windows), folders], [["inner", "outer"], [scratch.path("sub")]]);
  });

  it("leaves Undo to a project in a home folder that a window once had open", async () => {
    await (await denying("rm", { folders: [scratch.top] })).close();
    const { windows, folders } = (await findWindow(scratch.folder)).withoutWindow;
    assert.deepEqual([patternsIn(windows), folders], [["rm"], undefined]);
  });

  it("says which of two windows it uses, and keeps the rules of the other if its workspace differs", async () => {
    await denying("outer", { folders: [scratch.top] });
    await denying("multi-root", { storage: join(scratch.top, "storage") });
    assert.equal((await findWindow(scratch.folder)).message, undefined);
    const [, latest] = [await denying("plain"), await denying("plain")];
    const { socket, message, otherWindows } = await findWindow(scratch.folder);
    assert.deepEqual([socket, patternsIn(otherWindows)], [latest.servers.ownSocket, ["multi-root"]]);
    assert.match(message, /^3 VS Code windows have this folder open\. .*opened last/);
  });

  it("passes over what is not an announcement, and announces again if its file is removed", async () => {
    const window = await scratch.window();
    fs.renameSync(files()[0], join(scratch.top, "moved.json"));
    fs.symlinkSync(join(scratch.top, "moved.json"), join(windowsFolder(), "link.json"));
    fs.mkdirSync(join(windowsFolder(), "folder.json"));
    for (const [name, text] of Object.entries({ half: '{"v":2,"soc', other: "[]", empty: "" }))
      fs.writeFileSync(join(windowsFolder(), `${name}.json`), text);
    const { socket, message } = await findWindow(scratch.folder);
    assert.equal(socket, undefined);
    assert.match(message, /^No VS Code window .*empty\.json" was ignored/);
    await window.servers.check();
    assert.equal(await socketFor(), window.servers.ownSocket);
  });

  it("does not use a window of another version, and says so", async () => {
    await scratch.window();
    rewrite(files()[0], { v: 999, policy: "of another shape" });
    const { socket, message, withoutWindow } = await findWindow(scratch.folder);
    assert.deepEqual([socket, withoutWindow.folders], [undefined, [scratch.folder]]);
    assert.match(message, /another version/);
    assert.match(withoutWindow.windows[0].problems[0].text, /could not be understood/);
  });

  it("trusts neither a socket nor announcements in a folder that others can enter", async () => {
    async function refusedBecauseOf(folder) {
      const { socket, message } = await findWindow(scratch.folder);
      assert.equal(socket, undefined);
      assert.ok(message.includes(`${folder} is not a folder that only you can enter`), message);
    }
    const window = await scratch.window();
    fs.chmodSync(dirname(scratch.socket), 0o755);
    await refusedBecauseOf(dirname(scratch.socket));
    fs.chmodSync(dirname(scratch.socket), 0o700);
    fs.chmodSync(windowsFolder(), 0o777);
    await refusedBecauseOf(windowsFolder());
    fs.rmSync(files()[0]);
    await window.servers.check();
    assert.deepEqual([files(), window.problems.has("announcement")], [[], true]);
  });
});

// Runs the browser edition in a profile of its own, on loopback and behind a password.
import { spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../programs.mjs";
import { profileArguments } from "./profile.mjs";

/** These variables would override our address and password, or hand the work to an editor that is already open. */
const OVERRIDES = /^(PORT|PASSWORD|HASHED_PASSWORD|CODE_SERVER_.*|VSCODE_.*)$/;

/**
 * Installs `vsix` into the `profile` folder and starts `edition` there. Returns at once, with the `child` process,
 * which leads a process group, the `password`, and a promise of the `address`.
 */
export function startBrowserEdition({ edition, profile, vsix, flags = [], env = process.env }) {
  const password = randomBytes(12).toString("hex");
  const config = join(profile, "config.yaml");
  mkdirSync(profile, { recursive: true, mode: 0o700 });
  // Given the password itself, code-server runs Argon2 for every request. One that is random needs no slow hash.
  const login = { auth: "password", "hashed-password": createHash("sha256").update(password).digest("hex") };
  writeFileSync(config, JSON.stringify({ "bind-addr": "127.0.0.1:0", ...login }), { mode: 0o600 });

  const args = [join(edition.folder, "out/node/entry.js"), "--config", config, ...profileArguments(profile)];
  const inherited = Object.fromEntries(Object.entries(env).filter(([name]) => !OVERRIDES.test(name)));
  const options = {
    // The browser is on this machine, so a link to localhost can open as it is. Otherwise code-server would send it
    // through its proxy, under a path prefix that breaks a dev server's absolute URLs.
    env: { ...inherited, VSCODE_PROXY_URI: "" },
    stdio: ["ignore", "pipe", "pipe"],
  };
  run(edition.node, [...args, "--install-extension", vsix, "--force"], options);

  const quiet = ["--disable-telemetry", "--disable-update-check", "--disable-proxy"];
  const child = spawn(edition.node, [...args, ...quiet, ...flags], { ...options, detached: true });
  const address = new Promise((resolve, reject) => {
    let said = "";
    const listen = (chunk) => {
      said = (said + chunk).slice(-4000);
      const found = /listening on (http:\S+)\s/.exec(said);
      if (found) resolve(found[1]);
    };
    child.stdout.on("data", listen);
    child.stderr.on("data", listen);
    child.on("error", reject).on("close", () => reject(new Error(`code-server ended before it listened:\n${said}`)));
  });
  return { child, password, address };
}

/** Signals a process, or with a negative id its group, that may have ended already. */
export function signalIfAlive(pid, signal) {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

// Finds, installs and runs the programs that the project's scripts need.
import { spawnSync } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { basename, delimiter, resolve } from "node:path";

/** Where a program's Debian package has another name. */
const DEBIAN_PACKAGES = {
  bwrap: "bubblewrap",
  cc: "build-essential",
  javac: "default-jdk-headless",
  mvn: "maven",
  psql: "postgresql-client",
  nsenter: "util-linux",
  "c++": "g++",
  "krb5-config": "libkrb5-dev",
  ps: "procps",
  "xvfb-run": "xvfb",
};
const OTHER_NAMES = {
  chromium: ["chromium-browser", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"],
};

function isExecutable(file) {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The program's full path, or undefined. */
export function findProgram(name) {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return [name, ...(OTHER_NAMES[name] ?? [])]
    .flatMap((candidate) => folders.map((folder) => resolve(folder, candidate)))
    .find(isExecutable);
}

/** Runs a program to its end on this terminal, and throws unless it succeeds. Returns its output where that is piped. */
export function run(program, args, options = {}) {
  const { error, status, signal, stdout, stderr } = spawnSync(program, args, {
    stdio: ["ignore", "inherit", "inherit"],
    encoding: "utf8",
    ...options,
  });
  if (status === 0) return stdout;
  const why = error?.message ?? signal ?? `exit code ${status}`;
  throw new Error(`"${[basename(program), ...args].join(" ")}" failed: ${why}\n${stderr ?? ""}`.trim());
}

export function requirePrograms(names, purpose) {
  const missing = names.filter((name) => !findProgram(name));
  if (missing.length > 0) install(missing, purpose);
}

/** Debian's Python cannot make a virtual environment with pip in it until another package is installed. */
export function requirePythonVenv(purpose) {
  const { status } = spawnSync("python3", ["-c", "import ensurepip"], { env: { PATH: "/usr/local/bin:/usr/bin" } });
  if (status !== 0) install(["python3-venv"], purpose);
}

/** Installs where that needs no password, which is as root with apt. Elsewhere it says what to install. */
function install(missing, purpose) {
  const packages = missing.map((name) => DEBIAN_PACKAGES[name] ?? name);
  if (process.getuid?.() !== 0 || !findProgram("apt-get")) {
    throw new Error(
      `Needed for ${purpose}, and not found: ${missing.join(", ")}. Install what is missing and try again.\n` +
        `On Debian: sudo apt-get install ${packages.join(" ")}`,
    );
  }
  console.log(`Installing ${packages.join(", ")} for ${purpose}.`);
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  run("apt-get", ["update", "-q"], { env });
  run("apt-get", ["install", "-q", "-y", "-o", "DPkg::Lock::Timeout=300", ...packages], { env });
}

// Why the sandbox cannot work, in words that say how to mend it.

/** Its message is whole sentences, and is shown to the user as it is. */
export class SandboxError extends Error {}

const PACKAGES: Record<string, string> = { bwrap: "bubblewrap", nsenter: "util-linux", env: "coreutils" };

export function missingProgram(program: string): SandboxError {
  const name = PACKAGES[program] ?? program;
  return new SandboxError(
    `The sandbox needs the program ${program}, which is not on the PATH. Install it with ` +
      `\`sudo apt install ${name}\`, \`sudo dnf install ${name}\` or \`sudo pacman -S ${name}\`.`,
  );
}

/** `said` is what bubblewrap or nsenter printed. Their words are all that tells the causes apart. */
export function startFailure(said: string): SandboxError {
  const quoted = said.trim().split("\n").slice(0, 2).join(" ").slice(0, 300) || "it gave no reason";
  if (/-signal/.test(said)) {
    return new SandboxError(`The sandbox needs \`env\` from GNU coreutils 8.31 or uutils 0.6.0, or later (${quoted}).`);
  }
  if (!/namespace|[ug]id map|RTM_NEW|mount proc|make \/ slave|pivot_root|setns|reassociate/i.test(said)) {
    return new SandboxError(`The sandbox could not start (${quoted}).`);
  }
  return new SandboxError(
    `This system does not let the sandbox make its namespaces (${quoted}).\n` +
      "On Ubuntu 24.04, AppArmor forbids them: install the package apparmor-profiles, copy " +
      "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict to /etc/apparmor.d/ and run " +
      "`sudo systemctl reload apparmor`.\n" +
      "In Docker, start the container with `--security-opt` for each of seccomp=unconfined, apparmor=unconfined and " +
      "systempaths=unconfined. In a Dev Container, list those three under `securityOpt` in devcontainer.json.\n" +
      "Elsewhere, see that the sysctl user.max_user_namespaces is not 0.",
  );
}

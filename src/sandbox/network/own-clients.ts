// On macOS any program can reach the proxy. One that cannot give its password, as Maven cannot, is known by its descent.
import { execFile } from "node:child_process";
import type { Socket } from "node:net";
import { promisify } from "node:util";
import { systemEnvironment } from "../../files/programs";
import { listProcesses, withDescendants } from "../../shell/processes";

/** Whether the other end of a connection on the loopback is held by a process that descends from this one. Never rejects. */
export async function isFromOwnProcess({ remotePort, localPort }: Socket): Promise<boolean> {
  const options = { cwd: "/", env: systemEnvironment(), timeout: 10_000 };
  const running = promisify(execFile)("lsof", ["-nPw", `-iTCP:${remotePort}`, "-F", "pn"], options);
  const { stdout } = await running.catch(() => ({ stdout: "" }));
  // Each process is a line "pID", which is followed by its files.
  const holder = stdout.split(/^p/m).find((one) => one.includes(`:${remotePort}->127.0.0.1:${localPort}\n`));
  return (
    !!holder && withDescendants(listProcesses() ?? [], ({ parent }) => parent === process.pid).has(parseInt(holder))
  );
}

// The title of a terminal or an editor tab that shows a command.

const MAX_CHARACTERS = 30;

/** The command is untrusted text, and VS Code would draw `$(name)` as an icon. */
export function tabTitle(kind: "Job" | "Output", command: string): string {
  const oneLine = command.replace(/[\s\p{C}]+/gu, " ").replaceAll("$(", "$ (");
  const characters = [...oneLine.trim()];
  return `${kind}: ${characters.slice(0, MAX_CHARACTERS).join("")}${characters.length > MAX_CHARACTERS ? "…" : ""}`;
}

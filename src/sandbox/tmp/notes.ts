// What the model is told where the sandbox's /tmp and the real one differ.
import { listed } from "../../protocol/permissions";

const MAX_NAMED = 4;

export const ONLY_NAMED =
  "in the sandbox /tmp has only those of the user's files that a line has named. A pattern such as /tmp/*.png names all that fit";

/** Each is given the entries' paths as commands write them, and their paths in the private folder. */
const NOTES = {
  unseen: (paths) =>
    `the sandbox could not see ${paths}, which no line had named. Now it can, so run the command again`,
  notHeld: (paths) =>
    `in the sandbox ${paths} is shared with the real /tmp, which kept it from being removed or replaced. Run the command again, which works unless a job runs or another agent uses it`,
  made: (paths, inPrivate) =>
    `the command made ${paths} in the sandbox's own /tmp, which goes with the server. Your file tools find that at ${inPrivate}. A line that names such a path, as \`ls\` would, moves it to the real /tmp if the name is free there`,
  different: (paths, inPrivate) =>
    `in the sandbox ${paths} is what a command made there, and the real /tmp has an older one of that name. Your file tools find the command's at ${inPrivate}`,
  leftOut: (paths) => `the line names too many of the user's entries of /tmp, so the sandbox could not see ${paths}`,
} satisfies Record<string, (paths: string, inPrivate: string) => string>;

type Kind = keyof typeof NOTES;

export function tmpNotes(entries: Record<Kind, string[]>, privateFolder: string): string[] {
  return (Object.keys(NOTES) as Kind[]).flatMap((kind) => {
    const pathsIn = (folder: string): string =>
      listed(
        entries[kind].map((name) => `${folder}/${name}`),
        MAX_NAMED,
      );
    return entries[kind].length > 0 ? NOTES[kind](pathsIn("/tmp"), pathsIn(privateFolder)) : [];
  });
}

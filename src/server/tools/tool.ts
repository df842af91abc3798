// How a built-in tool is defined, the arguments that several tools share, and how to read what models really send.
import { homedir } from "node:os";
import { resolve } from "node:path";
import * as z from "zod";
import { cwdProblem } from "../../files/disk";
import { attempt } from "../../files/errors";
import type { AccessRequest } from "../../policy";
import { readableProblem, variableProblem } from "../../settings/paths";
import type { Settings } from "../../settings/table";
import type { Call, Reply, ToolListing } from "../call";
import type { Runtime } from "../runtime";

type JsonSchema = z.core.JSONSchema.JSONSchema;

/** What a tool's description may say of the server. */
interface ServerFacts {
  /** The directory that commands start in. */
  cwd: string;
  sandbox: boolean;
}

interface Tool {
  name: string;
  listing(facts: ServerFacts): ToolListing;
  call(runtime: Runtime, args: Record<string, unknown>, call: Call): Promise<Reply>;
}

interface Definition<Shape extends z.ZodRawShape> {
  name: string;
  title: string;
  readOnly?: boolean;
  describe(facts: ServerFacts): string;
  arguments: Shape;
  call(runtime: Runtime, args: z.infer<z.ZodObject<Shape>>, call: Call): Promise<Reply>;
}

function explain(issue: z.core.$ZodIssue, known: string[]): string {
  if (issue.code !== "unrecognized_keys") return `${issue.path.join(".")}: ${issue.message}`;
  return `unknown argument ${issue.keys.join(", ")}. The arguments are ${known.join(", ")}`;
}

/** The schema is sent to the model on every turn, so it leaves out the bounds that every integer has. */
function dropIntegerBounds({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
}

export function defineTool<Shape extends z.ZodRawShape>(definition: Definition<Shape>): Tool {
  const { name, title, readOnly } = definition;
  const schema = z.strictObject(definition.arguments);
  let converted: JsonSchema | undefined;
  const jsonSchema = (): JsonSchema =>
    (converted ??= z.toJSONSchema(schema, { io: "input", override: dropIntegerBounds }));
  return {
    name,
    listing: (facts) => ({
      name,
      title,
      description: definition.describe(facts),
      inputSchema: { ...jsonSchema(), $schema: undefined, type: "object" },
      ...(readOnly && { annotations: { readOnlyHint: true } }),
    }),
    call(runtime, args, call) {
      const parsed = schema.safeParse(normalizeArguments(args, jsonSchema()));
      if (parsed.success) return definition.call(runtime, parsed.data, call);
      const known = Object.keys(definition.arguments);
      throw new Error(
        `Wrong arguments for ${name}: ${parsed.error.issues.map((one) => explain(one, known)).join("; ")}`,
      );
    },
  };
}

const MAX_COMMAND_BYTES = 1 << 20;

export const Line = z
  .string()
  .refine((text) => !text.includes("\0"), "must not hold a NUL character")
  .refine((text) => Buffer.byteLength(text) <= MAX_COMMAND_BYTES, "is over the limit of 1 MiB. Split it up");

/** Not `positive()`, which becomes `exclusiveMinimum`. Gemini's API rejects a whole server for that keyword. */
export const Count = z.int().min(1);

export const Outside = z
  .boolean()
  .optional()
  .describe("Run outside the sandbox, where access is not enough. The user is asked");

export const Access = z
  .array(z.string())
  .refine((entries) => entries.length <= 32, "takes 32 entries at most")
  .optional()
  .describe('What it needs in the sandbox: "read PATH", "write PATH" or "variable NAME". The user is asked');

/** The entries of a call's `access`. A relative path starts at `cwd`. With the sandbox off they are ignored. */
export function accessRequests(entries: string[] | undefined, cwd: string, { unlisted }: Settings): AccessRequest[] {
  if (unlisted !== "sandbox") return [];
  return (entries ?? []).map((entry) => {
    const text = entry.trim();
    const [, word = "", written = ""] = /^(read|write|variable)\s+(.+)$/is.exec(text) ?? [];
    const kind = word.toLowerCase() as AccessRequest["kind"];
    const value = written.replace(/^(["'])(.*)\1$/s, "$2").replace(/^\$(HOME|\{HOME\})(?=\/|$)/, "~");
    const problem = !word
      ? 'write "read PATH", "write PATH" or "variable NAME"'
      : ((kind === "variable" ? variableProblem : readableProblem)(value) ??
        (kind !== "variable" && value.includes("${") ? "write the path in full" : undefined));
    if (problem) throw new Error(`Nothing ran. The access ${JSON.stringify(entry)} is wrong: ${problem}`);
    return {
      kind,
      text,
      value:
        kind === "variable"
          ? value
          : resolve(
              cwd,
              value.replace(/^~(?=\/|$)/, () => homedir()),
            ),
    };
  });
}

/** `"5000"` is a number where the schema wants one, and `"false"` a boolean. Other text is left for the schema to refuse. */
function fromText(text: string, { type, enum: choices }: JsonSchema): unknown {
  const word = text.trim().toLowerCase();
  if (choices?.includes(word)) return word;
  if (type === "integer" && /^-?\d+(\.\d+)?$/.test(word)) return Number(word);
  if (type === "boolean" && (word === "true" || word === "false")) return word === "true";
  if (type !== "array") return text;
  return attempt(() => z.array(z.string()).parse(JSON.parse(text))) ?? [text];
}

/** Some models fill in every argument, with an empty value for those that they mean to leave out. */
function isLeftOut(value: unknown, { minimum = 0 }: JsonSchema): boolean {
  return value === 0 ? minimum > 0 : Array.isArray(value) && value.length === 0;
}

/** The arguments as they were meant. A value is changed or dropped only where it can mean one thing. */
function normalizeArguments(sent: Record<string, unknown>, { properties }: JsonSchema): Record<string, unknown> {
  const meant = Object.entries(sent).flatMap(([name, value]): [string, unknown][] => {
    if (value === null) return [];
    const property = properties?.[name];
    if (typeof property !== "object") return [[name, value]];
    const typed = typeof value === "string" ? fromText(value, property) : value;
    return value === "" || isLeftOut(typed, property) ? [] : [[name, typed]];
  });
  return Object.fromEntries(meant);
}

/** The directory that a call's `cwd` names, or `otherwise` where it is blank. `hostPath` is the sandbox's. */
export function directoryOf(
  cwd: string | undefined,
  settings: Settings,
  otherwise: string,
  hostPath: (path: string) => string,
): string {
  const exact = cwd?.trim() ? resolve(settings.cwd, cwd) : otherwise;
  const problem = cwdProblem(hostPath(exact));
  if (!problem) return exact;
  const unpadded = cwd?.trim() && resolve(settings.cwd, cwd.trim());
  if (unpadded && !cwdProblem(hostPath(unpadded))) return unpadded;
  throw new Error(problem);
}

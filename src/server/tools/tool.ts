// How a built-in tool is defined, and the arguments that several share.
import { resolve } from "node:path";
import * as z from "zod";
import type { Settings } from "../../protocol/settings";
import type { Call, Listing, Reply } from "../call";
import { cwdProblem } from "../disk";
import type { Runtime } from "../runtime";

const MAX_COMMAND_BYTES = 1 << 20;

export const Line = z
  .string()
  .refine((text) => !text.includes("\0"), "must not hold a NUL character")
  .refine((text) => Buffer.byteLength(text) <= MAX_COMMAND_BYTES, "is over the limit of 1 MiB. Split it up");

export const Milliseconds = z.int().positive();

export interface Tool {
  name: string;
  /** `start` is the directory that commands start in. */
  listing(start: string): Listing;
  call(runtime: Runtime, args: Record<string, unknown>, call: Call): Promise<Reply>;
}

interface Definition<Shape extends z.ZodRawShape> {
  name: string;
  title: string;
  readOnly?: boolean;
  describe(start: string): string;
  arguments: Shape;
  call(runtime: Runtime, args: z.infer<z.ZodObject<Shape>>, call: Call): Promise<Reply>;
}

function explain(issue: z.core.$ZodIssue, known: string[]): string {
  if (issue.code !== "unrecognized_keys") return `${issue.path.join(".")}: ${issue.message}`;
  return `unknown argument ${issue.keys.join(", ")}. The arguments are ${known.join(", ")}`;
}

/** Every chat turn pays for the schema, so it drops what tells a model nothing. */
function trim({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
}

export function defineTool<Shape extends z.ZodRawShape>(definition: Definition<Shape>): Tool {
  const { name, title, readOnly } = definition;
  const schema = z.strictObject(definition.arguments);
  return {
    name,
    listing: (start) => ({
      name,
      title,
      description: definition.describe(start),
      inputSchema: { ...z.toJSONSchema(schema, { io: "input", override: trim }), $schema: undefined, type: "object" },
      ...(readOnly && { annotations: { readOnlyHint: true } }),
    }),
    call(runtime, args, call) {
      // Models send null for an argument that they leave out.
      const parsed = schema.safeParse(Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null)));
      if (parsed.success) return definition.call(runtime, parsed.data, call);
      const known = Object.keys(definition.arguments);
      throw new Error(
        `Wrong arguments for ${name}: ${parsed.error.issues.map((one) => explain(one, known)).join("; ")}`,
      );
    },
  };
}

/** The directory that a call's `cwd` names, or `otherwise` where it is blank. */
export function directoryOf(cwd: string | undefined, settings: Settings, otherwise: string): string {
  const exact = cwd?.trim() ? resolve(settings.cwd, cwd) : otherwise;
  const problem = cwdProblem(exact);
  if (!problem) return exact;
  const unpadded = cwd?.trim() && resolve(settings.cwd, cwd.trim());
  if (unpadded && !cwdProblem(unpadded)) return unpadded;
  throw new Error(problem);
}

// A set of strings in a small JSON file with a version, such as the fingerprints of the accepted grants.
import { readFileSync } from "node:fs";
import * as z from "zod";
import { replaceFile } from "../../files/whole-files";

const VERSION = 1;
const Versioned = z.looseObject({ v: z.number() });
const Items = z.array(z.string());

/** The file is read afresh each time, since another window may have written it. One that cannot be read is empty. */
export class StoredSet {
  constructor(
    private readonly file: string,
    /** The name of the list in the file. */
    private readonly field: string,
  ) {}

  read(): Set<string> {
    const stored = this.#parse();
    return new Set(stored?.v === VERSION ? Items.safeParse(stored[this.field]).data : []);
  }

  write(items: Iterable<string>): void {
    if ((this.#parse()?.v ?? VERSION) > VERSION) {
      throw new Error(`${this.file} was written by a newer Bash MCP. Update the extension`);
    }
    replaceFile(this.file, JSON.stringify({ v: VERSION, [this.field]: [...new Set(items)] }));
  }

  add(items: string[]): void {
    this.write([...this.read(), ...items]);
  }

  #parse(): z.infer<typeof Versioned> | undefined {
    try {
      return Versioned.parse(JSON.parse(readFileSync(this.file, "utf8")));
    } catch {
      return undefined;
    }
  }
}

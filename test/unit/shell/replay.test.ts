import assert from "node:assert/strict";
import { withoutQueries } from "../../../src/shell/replay";

const escaped = (text) => text.replaceAll("^", "\x1b");
const check = (output, expected = output) => assert.equal(withoutQueries(escaped(output)), escaped(expected));

describe("output that is replayed to a terminal", () => {
  const QUERIES = {
    "the cursor and the status": ["^[6n", "^[?6n", "^[5n", "^[?996n", "^[06n", "^[6\rn", "\x9b6n"],
    "attributes and the version": ["^[c", "^[0c", "^[>c", "^[=c", "^[>q", "^Z", "\x9a", "\x05", "^[x"],
    colours: ["^]10;?\x07", "^]11;?^\\", "^]4;1;red;2;?\x07", "\x9d12;?\x9c", "^]11;?^[c"],
    "modes and settings": ["^[4$p", "^[?2026$p", "^P$qm^\\", "^P+q544e^\\", "^[?u", "^[?4m"],
    sizes: ["^[14t", "^[16t", "^[18t", "^[21t", "^[?2;1S", "^]1337;ReportCellSize\x07"],
    "the clipboard and pictures": ["^]52;c;?\x07", "^_Gi=1,a=q;AAAA^\\"],
    "the focus": ["^[?1004h^[?1004l"],
  };
  for (const [kind, queries] of Object.entries(QUERIES))
    it(`has no query for ${kind}`, () => queries.forEach((query) => check(`a${query}b`, "ab")));

  it("keeps what draws, and the modes", () => {
    check("^[1;38:5:2mé?^[0m\r\n^[2J^[3;4H^[K^7^8^(0q^(B^[2 q^[s^[u^M^c\x07");
    check("^[?1049h^[?25l^[?1;2004h^=^[>1u^[>4;2m^]8;;http://a/?b^\\link^]8;;^\\^]11;#000000\x07");
  });

  it("turns reports of the focus on once, if the program still wants them", () =>
    check("^[?1004h^[?1004l^[?1;1004ha", "^[?1ha^[?1004h"));

  it("makes no query of what is left around one", () => check("^[6^[cn", "n"));

  it("keeps the start of a sequence whose rest is still to come", () => {
    for (const start of ["^", "^[", "^[6", "^]11;?", "^P$q"]) check(`a${start}`);
  });
});

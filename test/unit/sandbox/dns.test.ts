import assert from "node:assert/strict";
import { decode, encode } from "dns-packet";
import fc from "fast-check";
import { answerQuery } from "../../../src/sandbox/network/dns";

describe("the sandbox's resolver", () => {
  const query = (name, type = "A", more = {}) => encode({ id: 7, type: "query", questions: [{ name, type }], ...more });

  async function ask(packet, address = "127.64.0.1") {
    const asked = [];
    const answer = await answerQuery(packet, async (name) => (asked.push(name), address));
    const { id, rcode, answers } = answer ? decode(answer) : {};
    return answer && { id, rcode, addresses: answers.map(({ data }) => data), asked };
  }

  it("gives a name its address, whatever its case", async () =>
    assert.deepEqual(await ask(query("Db.Example.COM")), {
      ...{ id: 7, rcode: "NOERROR", addresses: ["127.64.0.1"], asked: ["db.example.com"] },
    }));

  it("has no other records, and no address for what is no name", async () => {
    for (const [packet, rcode] of [
      ...["AAAA", "TXT", "SRV"].map((type) => [query("a.test", type), "NOERROR"]),
      ...["a b.test", "a\u202e.test", "10.1", "a@b.test", "."].map((name) => [query(name), "NXDOMAIN"]),
    ])
      assert.deepEqual(await ask(packet), { id: 7, rcode, addresses: [], asked: [] });
  });

  it("fails for a name that gets no address", async () =>
    assert.equal((await ask(query("a.test"), null)).rcode, "SERVFAIL"));

  it("drops what is not one whole query", async () => {
    const whole = query("a.test");
    const pointsAtItself = Buffer.concat([whole.subarray(0, 12), Buffer.from([0xc0, 12, 0, 1, 0, 1])]);
    const twice = query("", "A", { questions: [1, 2].map(() => ({ name: "a.test", type: "A" })) });
    const cut = [...whole.keys()].map((length) => whole.subarray(0, length));
    const others = [query("a.test", "A", { type: "response" }), query("a.test", "A", { flags: 5 << 11 })];
    for (const packet of [...cut, pointsAtItself, twice, ...others]) assert.equal(await ask(packet), undefined);
  });

  it("never fails on a damaged query, and passes on only plain names", () =>
    fc.assert(
      fc.asyncProperty(fc.array(fc.tuple(fc.nat(27), fc.nat(255)), { maxLength: 4 }), async (changes) => {
        const packet = query("db.ab.test");
        for (const [at, byte] of changes) packet[at] = byte;
        await answerQuery(packet, async (name) => (assert.match(name, /^[\w.-]+$/), "127.64.0.1"));
      }),
      { seed: 1, numRuns: 2000 },
    ));
});

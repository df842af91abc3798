import assert from "node:assert/strict";
import { destinationOf, entryFor, isListed } from "../../../src/settings/hosts";

describe("the sandbox's hosts", () => {
  for (const [entry, covered, notCovered] of [
    ["example.com", "example.com:443 EXAMPLE.com.:8080", "a.example.com:443 example.com.other.org:443"],
    ["*.example.com", "a.example.com:443 a.b.example.com:80", "example.com:443 notexample.com:443"],
    ["example.com:8443", "example.com:8443", "example.com:443"],
    ["localhost:5432", "127.0.0.1:5432 127.1:5432 0x7f000001:5432 [::1]:5432", "localhost:5433 127.0.0.2:5432"],
    ["*", "", "example.com:443"],
    ["https://example.com", "", "example.com:443"],
  ]) {
    it(`${entry} covers ${covered || "nothing"}`, () => {
      const isCovered = (address) => {
        const [, host, port] = /^(.*):(\d+)$/.exec(address);
        return isListed([entry], destinationOf(host, Number(port)));
      };
      assert.equal(`${covered} ${notCovered}`.trim().split(" ").filter(isCovered).join(" "), covered);
    });
  }

  it("takes no name that could pass for another on a card", () => {
    for (const host of ["", "a b", "example.com@other.org", "example.com/x", "a\u202eb", "example.com\0.org"]) {
      assert.equal(destinationOf(host, 443), undefined, host);
    }
  });

  it("offers a name alone only for the web's usual ports", () => {
    const offers = [
      ["example.com", 443],
      ["example.com", 22],
      ["127.0.0.1", 80],
    ].map((one) => entryFor(destinationOf(...one)));
    assert.deepEqual(offers, ["example.com", "example.com:22", "localhost:80"]);
  });
});

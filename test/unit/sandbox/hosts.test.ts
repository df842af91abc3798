import assert from "node:assert/strict";
import { promisify } from "node:util";
import { Addresses } from "../../../src/sandbox/network/addresses";
import { hostsInside } from "../../../src/sandbox/network/name-files";
import { entryFor, isListed } from "../../../src/settings/hosts";

describe("the sandbox's hosts", () => {
  /** A name such as `127.0.0.1,203.0.113.5.test` has those addresses. Nothing is looked up for real. */
  const addresses = new Addresses({
    localAddresses: () => ["192.168.1.7"],
    resolve(name, _, done) {
      const all = name.replace(/\.test$/, "").split(",");
      done(
        null,
        all.map((address) => ({ address, family: address.includes(":") ? 6 : 4 })),
      );
    },
  });
  const destinationOf = (host, port) => addresses.destinationOf(host, port);

  for (const [entry, covered, notCovered] of [
    ["example.com", "example.com:443 EXAMPLE.com.:8080", "a.example.com:443 example.com.other.org:443"],
    ["*.example.com", "a.example.com:443 a.b.example.com:80", "example.com:443 notexample.com:443"],
    ["example.com:8443", "example.com:8443", "example.com:443"],
    ["localhost:5432", "127.0.0.1:5432 127.1:5432 0x7f000001:5432 [::1]:5432", "localhost:5433 127.0.0.2:5432"],
    [
      "*",
      "example.com:443 a.test:5432 203.0.113.5:80 192.168.1.8:80",
      "localhost:80 a.localhost:80 127.0.0.2:80 0:80 [::]:80 192.168.1.7:80 169.254.1.1:80 [fe80::1]:80 [::ffff:127.0.0.9]:80",
    ],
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

  it("refuses an allowed name that leads to the user's machine or a link-local address", async () => {
    const lookUp = (name) => promisify(addresses.lookupFor(443))(`${name}.test`, { all: true });
    for (const address of ["127.0.0.1", "127.64.0.1", "::1", "0.0.0.0", "192.168.1.7", "169.254.1.1", "fe80::1"])
      await assert.rejects(lookUp(address), /blocked/, address);
    assert.deepEqual(await lookUp("127.0.0.1,203.0.113.5"), [{ address: "203.0.113.5", family: 4 }]);
  });

  it("keeps of /etc/hosts only the loopback's names, so that the others are looked up outside", () => {
    const inside = hostsInside("# a\r\n127.0.0.1\tapp.test\r\n10.0.0.5 db\r\n::1 ip6-localhost", "own");
    assert.deepEqual(inside.split(/\s+/), "127.0.0.1 app.test ::1 ip6-localhost 127.0.0.1 localhost own ".split(" "));
  });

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

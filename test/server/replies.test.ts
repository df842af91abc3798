import assert from "node:assert/strict";
import { useSandbox } from "./sandbox";

describe("what the model reads", () => {
  const box = useSandbox();

  for (const bytes of [200, 1000, 8000]) {
    it(`fits ${bytes} bytes, from every tool`, async () => {
      const server = await box.connect(["--deny", "make"], { env: { BASH_MCP_REPLY_BYTES: String(bytes) } });
      const loud = "seq 9000 | sed 's/$/ é error/'; seq 9000 >&2; exit 1";
      const { id, ...first } = await server.bash(loud);
      const replies = [
        first,
        await server.run(loud),
        await server.bash(loud, { background: true, until: "never" }),
        await server.bash(`make ${"é".repeat(9000)}`),
        await server.call("output", { id }),
        await server.call("output", { id, grep: "error", context: 2 }),
        await server.call("output", {}),
      ];
      for (const { text } of replies)
        assert.ok(text && Buffer.byteLength(text) <= bytes && !text.includes("\uFFFD"), text);
    });
  }

  it("has the error from the middle, and the id that leads to the rest", async () => {
    const server = await box.connect();
    const { id, text } = await server.bash("seq 30000; echo 'FAILED test_sum'; seq 30000");
    assert.ok(text.includes("FAILED test_sum") && text.includes(id));
    assert.match((await server.call("output", { id, grep: "FAILED", context: 1 })).text, /30000\n.*FAILED.*\n.*\b1$/m);
  });

  it("masks a secret that the command itself set, in progress too", async () => {
    const server = await box.connect();
    box.write("token", "from-a-file-123456");
    assert.equal(await server.say("DB_PASSWORD=$(cat token); echo $DB_PASSWORD"), "[masked: DB_PASSWORD]");
    const messages = [];
    const onprogress = ({ message }) => (messages.push(message), box.write("go", ""));
    await server.run(
      "MY_SECRET=typed-out-123456; echo $MY_SECRET; until [ -e go ]; do sleep 0.01; done",
      {},
      { onprogress },
    );
    assert.deepEqual(messages, ["[masked: MY_SECRET]"]);
  });
});

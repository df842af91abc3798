import assert from "node:assert/strict";
import { useSandbox } from "./sandbox";

describe("a secret that a command sets", () => {
  const box = useSandbox();
  const SECRET = "from-a-file-123456";
  const connect = () => {
    box.write("value", SECRET);
    box.write("vars", `A_TOKEN=${SECRET}\n`);
    box.write("show", "echo $A_TOKEN\n");
    return box.connect();
  };

  for (const command of [
    `A_TOKEN=${SECRET}; echo $A_TOKEN`,
    "A_TOKEN=$(cat value); echo $A_TOKEN; exit",
    "read A_TOKEN <value; echo $A_TOKEN; unset A_TOKEN",
    "(export A_TOKEN=$(cat value); sh show)",
    "f() { local a_token=$(cat value); echo $a_token; }; f",
    "set -aeu; . ./vars; sh show; exit",
    "export $(cat vars) && exec sh show",
  ]) {
    for (const [way, tool, more] of [
      ["a session", "bash", {}],
      ["run", "run", {}],
      ["a job", "bash", { background: true, until: "never" }],
    ]) {
      it(`is masked in ${way}: ${command}`, async () => {
        const { text, isError } = await (await connect()).call(tool, { command, ...more });
        assert.match(text, /^\[masked: a_token\]$/im);
        assert.deepEqual([text.includes(SECRET), isError], [false, false]);
      });
    }
  }

  it("is masked in progress", async () => {
    const messages = [];
    const onprogress = ({ message }) => (messages.push(message), box.write("go", ""));
    const command = "A_TOKEN=$(cat value); echo $A_TOKEN; until [ -e go ]; do sleep 0.01; done";
    await (await connect()).bash(command, {}, { onprogress });
    assert.deepEqual(messages, ["[masked: A_TOKEN]"]);
  });

  for (const [command, text] of [
    [". ./vars; false | true; echo ${PIPESTATUS[*]}; false; echo $?; : last; echo $_", "1 0\n1\nlast"],
    ["set -x; . ./vars; set +x", "--- stderr ---\n++ . ./vars\n+++ A_TOKEN=[masked: A_TOKEN]\n++ set +x"],
    ["set -a; A_TOKEN=$(cat value); env | grep -c from-a-file", "1"],
    ["f() { trap 'echo once' RETURN; g; }; g() { :; }; : $A_TOKEN; f", "once"],
    ["for token in alphabetical z; do echo $token; done", "alphabetical\nz"],
  ]) {
    it(`is looked for unnoticed: ${command}`, async () => {
      const server = await connect();
      assert.equal(await server.say(command), text);
      assert.equal(await server.say("trap; echo ${-//[^T]}."), ".");
    });
  }
});

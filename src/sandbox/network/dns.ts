// Answers the DNS queries of programs in the sandbox. It asks no other server, so a query cannot carry data out.
import { decode, encode, RECURSION_AVAILABLE, RECURSION_DESIRED } from "dns-packet";
import { attempt } from "../../files/errors";
import { normalHostName } from "../../settings/hosts";

const SERVER_FAILURE = 2;
const NO_SUCH_NAME = 3;
/** The bits of a header that give the kind of query. The usual kind has none set. */
const OPCODE = 0x7800;
const MAX_NAME_LENGTH = 253;

/** Resolves to the address that a name has inside, or to undefined if it cannot be given one. */
type AddressOf = (name: string) => Promise<string | undefined>;

/** Undefined for a packet that is not one well-formed query. */
export async function answerQuery(packet: Buffer, addressOf: AddressOf): Promise<Buffer | undefined> {
  const { id, type, flags = 0, questions = [] } = attempt(() => decode(packet)) ?? {};
  const [question] = questions;
  if (type !== "query" || flags & OPCODE || !question || questions.length > 1) return undefined;
  if (question.name.length > MAX_NAME_LENGTH) return undefined;
  const reply = (code: number, data?: string): Buffer =>
    encode({
      ...{ id, type: "response", flags: RECURSION_AVAILABLE | (flags & RECURSION_DESIRED) | code, questions },
      // With no time to live, each connection looks its name up, and so finds the ports that are listed then.
      answers: data ? [{ type: "A", name: question.name, ttl: 0, data }] : [],
    });

  const name = normalHostName(question.name);
  if (name === undefined || /^[\d.]+$|^\[/.test(name)) return reply(NO_SUCH_NAME);
  if (question.type !== "A") return reply(0);
  const address = name === "localhost" ? "127.0.0.1" : await addressOf(name);
  return address ? reply(0, address) : reply(SERVER_FAILURE);
}

// The sandbox's own network on Linux, and its three ways out: the proxy, names, and the user's loopback ports.
import type { Socket as UdpSocket } from "node:dgram";
import type { AddressInfo, Server, Socket } from "node:net";
import { attempt } from "../../files/errors";
import { portsInUseAt } from "../../files/tcp-table";
import type { SandboxNote } from "../../protocol/sandbox-note";
import type { BackendOptions, NetworkRules } from "../backend";
import { answerQuery } from "./dns";
import { Gateway } from "./gateway";
import { loopbackNames, RESOLVER } from "./name-files";
import { Names } from "./names";
import { Ports } from "./ports";
import { proxyVariables, serveProxy } from "./proxy";
import type { Relay } from "./relay";
import { forward } from "./sockets";

interface NetworkOptions extends Pick<BackendOptions, "network" | "userEnv"> {
  relay: Relay;
  holderPid: number;
  /** Whether anything runs inside that could open a port or connect to one. */
  isBusy(): boolean;
}

export class PrivateNetwork {
  readonly variables: Record<string, string>;
  readonly #ports: Ports;
  readonly #names: Names;

  static async start(options: NetworkOptions): Promise<PrivateNetwork> {
    const { relay } = options;
    const sockets = [relay.listen("127.0.0.1", 0), relay.listenForUdp(RESOLVER.host, RESOLVER.port)] as const;
    return new PrivateNetwork(options, ...(await Promise.all(sockets)));
  }

  private constructor(
    private readonly options: NetworkOptions,
    private readonly proxy: Server,
    private readonly resolver: UdpSocket,
  ) {
    const { relay, network: rules, userEnv } = options;
    const proxyPort = (proxy.address() as AddressInfo).port;
    this.variables = proxyVariables(`http://127.0.0.1:${proxyPort}`, loopbackNames());
    // A connection to a published port leads back to a program inside, so it needs no question.
    const decide: NetworkRules["decide"] = async (to, client) =>
      (to.name === "localhost" && this.#ports.isPublished(to.port)) || rules.decide(to, client);
    const gateway = new Gateway(
      {
        decide,
        isClosed: (client) => rules.isClosed(client),
        onUnreachable: (...args) => rules.onUnreachable(...args),
      },
      userEnv,
    );
    const connectOutside = async (host: string, port: number, client: Socket): Promise<Socket> =>
      (await gateway.open(host, port, client, "bytes")).socket;
    this.#ports = new Ports({ ...options, proxyPort, connectOutside, note: (text) => rules.note(text) });
    const names = (this.#names = new Names({
      rules,
      listen: (address, port) => relay.listen(address, port),
      portsInUseAt: (address) => portsInUseAt(options.holderPid, address),
      hadServerLately: () => this.#ports.hadServerLately,
      onConnection: (name, port, client) => void forward(client, () => connectOutside(name, port, client)),
    }));
    // Some programs look a name up themselves, and give the proxy its address.
    serveProxy(proxy, (host, ...rest) => gateway.open(names.nameAt(host) ?? host, ...rest));
    // A query that finds no room is asked again only after seconds.
    attempt(() => resolver.setRecvBufferSize(2 ** 22));
    resolver.on("message", (packet, { port, address }) => {
      answerQuery(packet, (name) => names.addressOf(name))
        .then((answer) => answer && resolver.send(answer, port, address))
        .catch(() => {});
    });
  }

  get alive(): boolean {
    return this.options.relay.alive;
  }

  /** See `Backend.refreshPorts`. */
  refresh(): Promise<void> {
    if (this.#names.isListening && !this.options.isBusy()) this.#names.stopListening();
    return this.#ports.refresh();
  }

  notesOnNames(names: string[], errors: string): SandboxNote[] {
    return this.#names.notesOn(names, errors);
  }

  publishPorts(): Promise<void> {
    return this.#ports.publish();
  }

  close(): void {
    this.#ports.close();
    this.#names.stopListening();
    this.proxy.close();
    attempt(() => this.resolver.close());
    this.options.relay.close();
  }
}

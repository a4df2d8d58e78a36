import { newToken } from '@quarterdeck/auth';
import pLimit from 'p-limit';
import { embed, type Embedded } from './embed.js';

// The published types are emitted from this file alone: no export may mention an imported type.

export interface OrchestratorOptions {
  /** By default `AGENT_ORCHESTRATOR_API_URL`, and without that the local coordinator. */
  coordinatorUrl?: string;
  /** By default the system chooses a free one. */
  port?: number;
  /** The bearer token that clients must send. By default a random one. */
  token?: string;
  /** The settings, by variable name. By default `process.env`. */
  env?: Readonly<Record<string, string | undefined>>;
  /** Receives the log, as lines of JSON. By default `process.stderr`. */
  log?: { write(text: string): unknown };
}

/**
 * The orchestrator's MCP tools, served over HTTP on 127.0.0.1 from inside your own program.
 *
 * @example
 * const facade = new OrchestratorServer({ coordinatorUrl: 'http://127.0.0.1:8765' });
 * await facade.start();
 * await runAgent({ url: facade.url, headers: { Authorization: `Bearer ${facade.token}` } });
 * await facade.stop();
 */
export class OrchestratorServer {
  /** The bearer token that clients must send. */
  readonly token: string;
  readonly #options: OrchestratorOptions;
  #running: Embedded | undefined;
  readonly #oneAtATime = pLimit(1);

  constructor(options: OrchestratorOptions = {}) {
    this.#options = options;
    this.token = options.token || newToken();
  }

  /** The address for MCP clients, `/mcp` included. It throws unless the server is started. */
  get url(): string {
    if (!this.#running)
      throw new Error('The orchestrator has no address while it is stopped. Await start() first.');
    return this.#running.url;
  }

  /** Listens, unless it does already, and gives the port. */
  start(): Promise<number> {
    return this.#oneAtATime(async () => {
      const { coordinatorUrl, port = 0, env = process.env, log = process.stderr } = this.#options;
      this.#running ??= await embed({
        coordinatorUrl,
        port,
        env,
        log,
        token: this.token,
        isTokenChosen: Boolean(this.#options.token),
      });
      return this.#running.port;
    });
  }

  /** Takes no new calls, gives those under way `graceMs` to finish, and frees the port. Sessions go on. */
  stop({ graceMs = 45_000 }: { graceMs?: number } = {}): Promise<void> {
    return this.#oneAtATime(async () => {
      const running = this.#running;
      this.#running = undefined;
      await running?.close(graceMs);
    });
  }
}

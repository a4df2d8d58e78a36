import * as acp from '@agentclientprotocol/sdk/unstable';
import { AppError, packageInfo, sleep } from '@quarterdeck/base';
import type { AgentProcess } from './agent-process.js';
import { type ChannelListener, openChannel } from './wire/channel.js';
import { Elicitation, Initialized, PermissionRequest } from './wire/shapes.js';

/** The signals abort when the agent withdraws its request, or is gone. */
export interface AgentListener extends Omit<ChannelListener, 'onNoise'> {
  onPermission(request: PermissionRequest, signal: AbortSignal): Promise<acp.RequestPermissionResponse>;
  onQuestion(request: Elicitation, signal: AbortSignal): Promise<acp.CreateElicitationResponse>;
}

/** The protocol with one agent process. */
export class AgentConnection {
  /** The agent's answer to `initialize`, once there is one. */
  initialized?: Initialized;
  private readonly connection: acp.ClientConnection;
  private lastHeard = 0;

  constructor(
    readonly process: AgentProcess,
    listener: AgentListener,
  ) {
    const stream = openChannel(process.child.stdin, process.child.stdout, {
      ...listener,
      onUpdate: (update, sessionId) => {
        listener.onUpdate(update, sessionId);
        this.lastHeard = performance.now();
      },
      // What is left in the pipe of a process that has exited must be read before the connection closes.
      drained: async () => (process.exit ? undefined : listener.drained?.()),
      onNoise: (line) => process.keep(`${line}\n`),
    });
    this.connection = acp
      .client({ name: 'quarterdeck' })
      .onRequest('session/request_permission', PermissionRequest, ({ params, signal }) =>
        listener.onPermission(params, signal),
      )
      .onRequest('elicitation/create', Elicitation, ({ params, signal }) =>
        listener.onQuestion(params, signal),
      )
      .connect(stream);
    void process.ended.then(() => this.close());
  }

  get isClosed(): boolean {
    return this.connection.signal.aborted;
  }

  request(method: string, params: object): Promise<unknown> {
    return this.connection.agent.request(method, params);
  }

  cancel(sessionId: string): void {
    this.connection.agent.notify('session/cancel', { sessionId }).catch(() => undefined);
  }

  async initialize(agentName: string, takesQuestions: boolean): Promise<Initialized> {
    const initialized = Initialized.parse(
      await this.request('initialize', {
        protocolVersion: acp.PROTOCOL_VERSION,
        clientInfo: { name: 'quarterdeck', version: packageInfo().version },
        // Without `notices`, an agent's own warnings arrive as text of its answer.
        clientCapabilities: {
          session: { notices: {} },
          ...(takesQuestions && { elicitation: { form: {} } }),
        },
      } satisfies acp.InitializeRequest),
    );
    if ((initialized.protocolVersion ?? acp.PROTOCOL_VERSION) === acp.PROTOCOL_VERSION)
      return (this.initialized = initialized);
    throw new AppError(
      'not_configured',
      `The agent "${agentName}" does not speak version ${acp.PROTOCOL_VERSION} of the Agent Client Protocol.`,
      { hint: 'Use a release that does.' },
    );
  }

  /** Waits until no update has come for `quietMs`, or for `atMostMs` if the agent never falls silent. */
  async untilQuiet(quietMs: number, atMostMs: number): Promise<void> {
    const start = performance.now();
    const left = (): number =>
      Math.min(Math.max(start, this.lastHeard) + quietMs, start + atMostMs) - performance.now();
    while (!this.isClosed && left() > 0) {
      await sleep(left(), this.connection.signal).catch(() => undefined);
      // After a stall, timers fire before the output that arrived meanwhile is read.
      await new Promise(setImmediate);
    }
  }

  close(): void {
    this.connection.close();
  }
}

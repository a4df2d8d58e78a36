import './no-eval.js';
import { App } from '@modelcontextprotocol/ext-apps';
import { createStore, type Platform } from '@quarterdeck/boards';
import { ApiError, NOT_PASSED_ON, type OpeningCall, type ToolReply } from '@quarterdeck/boards/model';
import { followAppearance } from './appearance.js';
import { ChangeLog } from './model/change-log.js';
import { type OfferedTools, replyOf, type ToolResult, toolsIn } from './model/result.js';
import { pausePolling } from './polling.js';

/** A client passes each call on, and may log it, so a view reads less often than the page. */
const POLL_MS = 5000;

export interface BridgeState {
  call?: OpeningCall;
  tools?: OfferedTools;
  /** Why no result will come. */
  problem?: string;
  /** When a read last succeeded. */
  readAt?: number;
}

/** A view's only connection: to the MCP client that shows it, and through that to its server's tools. */
export class Bridge {
  readonly state = createStore<BridgeState>({});
  private readonly app = new App({ name: 'quarterdeck', version: '1' });
  private readonly changeLog = new ChangeLog();

  /** False in a client that only shows the result. */
  get canCall(): boolean {
    return this.app.getHostCapabilities()?.serverTools !== undefined;
  }

  /** `onCall` hears of the opening call before the state has it. */
  async connect(onCall: (call: OpeningCall) => void): Promise<void> {
    const { app } = this;
    let args: OpeningCall['args'] = {};
    app.ontoolinput = (input) => void (args = input.arguments ?? {});
    app.ontoolresult = (result) => {
      const call = { args, reply: this.accept(result) };
      onCall(call);
      this.update({ call });
    };
    app.ontoolcancelled = ({ reason = '' }) => this.update({ problem: `The call was cancelled. ${reason}` });
    app.onhostcontextchanged = () => followAppearance(app.getHostContext());
    app.onteardown = () => (pausePolling(), {});
    try {
      await app.connect();
      followAppearance(app.getHostContext());
    } catch (error) {
      this.update({ problem: `This view cannot reach the client that shows it. ${String(error)}` });
    }
  }

  readonly call: Platform['call'] = async <Data>(
    _server: string,
    name: string,
    args: object,
    signal?: AbortSignal,
  ) => {
    // Sent as JSON would be: a message between frames keeps undefined values.
    const given = JSON.parse(JSON.stringify(args)) as Record<string, unknown>;
    const result = await this.app
      .callServerTool({ name, arguments: given }, { signal })
      .catch((error: unknown) => {
        throw new ApiError(
          `The client did not complete the call of ${name}: ${(error as Error).message}`,
          undefined,
          'Check that the server is still connected, and refresh to see the present state.',
          NOT_PASSED_ON,
        );
      });
    const reply = this.accept<Data>(result);
    if (this.state.get().tools?.changes[name] && !given.dry_run)
      this.tellModel(this.changeLog.add(name, given, reply));
    return reply;
  };

  readonly read: Platform['read'] = async <Data>(
    server: string,
    tool: string,
    args: object,
    { signal }: { signal?: AbortSignal },
  ) => {
    if (!this.canCall)
      throw new ApiError(
        'This client lets a view call no tools.',
        undefined,
        'Ask for it in the conversation.',
      );
    const reply = await this.call<Data>(server, tool, args, signal).catch((error: unknown) => {
      // The person may have declined the call, and must not be asked again every few seconds.
      if (!signal?.aborted) pausePolling();
      throw error;
    });
    const readAt = Date.now();
    if (reply.status !== 'error') this.update({ readAt });
    else if (!reply.error) pausePolling();
    return { reply, readAt, refreshInMs: POLL_MS };
  };

  /** Resolves to whether the client opened it. A sandboxed frame cannot. */
  openLink(url: string): Promise<boolean> {
    return this.app.openLink({ url }).then(
      ({ isError }) => !isError,
      () => false,
    );
  }

  private accept<Data>(result: ToolResult): ToolReply<Data> {
    const tools = toolsIn(result);
    if (tools && JSON.stringify(tools) !== JSON.stringify(this.state.get().tools)) this.update({ tools });
    return replyOf(result);
  }

  private tellModel(text: string): void {
    if (!this.app.getHostCapabilities()?.updateModelContext) return;
    this.app.updateModelContext({ content: [{ type: 'text', text }] }).catch(() => undefined);
  }

  private update(changes: BridgeState): void {
    this.state.set({ ...this.state.get(), ...changes });
  }
}

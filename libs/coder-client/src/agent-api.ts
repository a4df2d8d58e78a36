import * as z from 'zod';
import { CoderError, hasStatus } from './errors.js';
import { text } from './fields.js';
import { route, type Transport } from './transport.js';
import type { Workspace } from './workspaces.js';

const Terminal = z.object({ status: text, transport: text });

/** Agent CLIs stop their turn on Escape. Ctrl+C would end the program. */
const ESCAPE = '\u001b';

const BY_HAND = "Open the task in Coder and use its stop button, or stop the agent's workspace.";

/** AgentAPI, which fronts a task's terminal, through Coder's path-based app proxy. */
export class AgentApi {
  private readonly path: string;

  constructor(
    private readonly transport: Transport,
    { owner_name: owner = 'me', name, latest_build: build }: Workspace,
    appId: string | undefined,
  ) {
    const daemon = build.daemons.find(({ apps }) => apps.some(({ id }) => appId && id === appId));
    const slug = daemon?.apps.find(({ id }) => id === appId)?.slug;
    if (!daemon?.name || !slug) {
      throw new CoderError(
        409,
        'conflict',
        "Coder does not say which of the workspace's apps runs the task.",
        {
          hint: BY_HAND,
        },
      );
    }
    this.path = route`/@${owner}/${name}.${daemon.name}/apps/${slug}`;
  }

  async state(signal?: AbortSignal): Promise<{ isWorking: boolean; takesKeys: boolean }> {
    const request = { action: "reach the task's terminal", path: `${this.path}/status`, signal };
    const { status, transport } = await this.transport.parse(Terminal, request).catch((error: unknown) => {
      if (!hasStatus(error, 403, 404)) throw error;
      throw new CoderError(error.status, error.code, error.message, {
        hint: `Path-based apps may be switched off, or the app may not be AgentAPI. ${BY_HAND}`,
      });
    });
    // Over ACP a key would arrive as a prompt.
    return { isWorking: status !== 'stable', takesKeys: transport !== 'acp' };
  }

  async pressEscape(signal?: AbortSignal): Promise<void> {
    await this.transport.send({
      action: 'interrupt the task',
      method: 'POST',
      path: `${this.path}/message`,
      json: { type: 'raw', content: ESCAPE },
      signal,
    });
  }
}

import type { SupervisedServer, Supervision } from '@quarterdeck/assistant-wire';
import { newToken } from '@quarterdeck/auth';
import { type AppName, ASSISTANT } from '../servers.js';
import type { Child } from './child.js';
import type { Problem } from './keep-running.js';
import type { StartedServer } from './serve.js';

/** The assistant keeps a todo server of its own. */
const NOT_ATTACHED: AppName[] = ['todo-mcp', ASSISTANT];

function stateOf({ row, isUnconfigured }: StartedServer, down?: Problem): SupervisedServer {
  const { name, url, error } = row;
  if (url && !down && !isUnconfigured) return { name, state: 'running', url };
  // For a server without settings, those are the repair, also while it is down.
  const { message, hint } = (isUnconfigured ? (error ?? down) : (down ?? error))!;
  return { name, state: isUnconfigured ? 'not_configured' : 'down', problem: { message, hint } };
}

/** Keeps the assistant told which servers run, and why the others do not. */
export class Roster {
  private readonly linkCode = newToken();
  private readonly servers = new Map<AppName, SupervisedServer>();
  private assistant: Child | undefined;

  constructor(
    started: StartedServer[],
    private readonly isDemo: boolean,
  ) {
    for (const server of started) this.update(server);
  }

  /** `down` is given for a server that has ended since its row was made. */
  update(server: StartedServer, down?: Problem): void {
    if (NOT_ATTACHED.includes(server.row.name)) return;
    this.servers.set(server.row.name, stateOf(server, down));
    this.send();
  }

  reportTo(assistant: Child): void {
    this.assistant = assistant;
    this.send();
  }

  private send(): void {
    const message: Supervision = {
      link_code: this.linkCode,
      is_demo: this.isDemo,
      servers: [...this.servers.values()],
    };
    this.assistant?.send(message);
  }
}

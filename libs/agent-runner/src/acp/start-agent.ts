import { Permissions } from '@quarterdeck/coordinator-protocol';
import type { AgentCommand, TurnContext } from '../executor.js';
import { ANY_DIALECT, presetOf } from '../presets/index.js';
import type { Dialect, Launch, Preset, SetUp } from '../presets/preset.js';
import { AgentProcess } from './agent-process.js';
import { AgentConnection, type AgentListener } from './connection.js';

export type Place = Pick<TurnContext, 'cwd' | 'spawn' | 'signal' | 'redactor' | 'environment'> &
  Partial<Pick<TurnContext, 'sandbox' | 'run' | 'blueprint' | 'mcpServers' | 'ask'>>;

/** One agent for one turn: its process, set up by its preset. */
export class StartedAgent {
  readonly launch: Launch;
  preset: Preset | undefined;
  setUp: SetUp = {};
  connection?: AgentConnection;
  /** Completes "The agent failed …". */
  step = 'while starting';

  constructor(
    readonly profile: AgentCommand,
    private readonly place: Place,
  ) {
    this.preset = presetOf(profile);
    this.launch = {
      cwd: place.cwd,
      mcpServers: place.mcpServers ?? [],
      env: { ...place.environment, ...profile.env, ...place.sandbox?.fixed },
      permissions: place.blueprint?.permissions ?? Permissions.parse({}),
      mayAsk: place.ask !== undefined,
      costLeftUsd: place.run?.cost_left_usd,
    };
  }

  get dialect(): Dialect {
    return this.preset ?? ANY_DIALECT;
  }

  /** The name under which the agent knows one of the blueprint's MCP servers. */
  aliasOf(server: string): string {
    return this.setUp.serverAliases?.get(server) ?? server;
  }

  async connect(listener: AgentListener): Promise<AgentConnection> {
    const { profile, place } = this;
    this.setUp = this.preset?.setUp?.(this.launch) ?? {};
    const child = await place.spawn(profile.command, { ...profile.env, ...this.setUp.env });
    const connection = (this.connection = new AgentConnection(new AgentProcess(child), listener));
    place.signal.throwIfAborted();
    const { agentInfo } = await connection.initialize(profile.name, this.launch.mayAsk);
    if (this.preset) return connection;
    this.preset = presetOf(profile, agentInfo?.name);
    this.setUp = this.preset?.setUp?.(this.launch) ?? {};
    if (!this.setUp.env) return connection;
    // A script of the user's hid which agent this is. It must start again to get its preset's variables.
    await connection.process.finish();
    connection.close();
    return this.connect(listener);
  }
}

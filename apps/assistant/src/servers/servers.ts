import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { ServerStatus, SupervisedServer } from '@quarterdeck/assistant-wire';
import { hasScope, type Principal, scopeNameOf } from '@quarterdeck/auth';
import {
  AppError,
  Deadline,
  messageOf,
  packageInfo,
  type ServiceContext,
  type TextSink,
  unlessAborted,
} from '@quarterdeck/base';
import { findBin, readManifest, Restriction } from '@quarterdeck/mcp-core';
import { SETTINGS } from '../settings.js';
import type { Supervisor } from './supervisor.js';
import { type Limits, type OwnTool, ToolServer } from './tool-server.js';
import { childEnvironment, overHttp, overStdio } from './transports.js';

export const TODO_SERVER = 'todo-mcp';
export const ORCHESTRATOR = 'orchestrator-mcp';

/** A daemon that merely happens to run on this machine is not attached, so each server needs a setting or a login. */
const OPTIONAL_SERVERS: Record<string, { settings: string[]; hint: string }> = {
  'supervisord-mcp': {
    settings: ['SUPERVISORD_URL', 'SUPERVISORD_CONFIG', 'SUPERVISORD_HOSTS'],
    hint: 'Set SUPERVISORD_URL or SUPERVISORD_CONFIG in .env, then start again.',
  },
  'coder-fleet-mcp': {
    settings: ['CODER_URL'],
    hint: 'Run `coder login`, or set CODER_URL and CODER_SESSION_TOKEN in .env. Then start again.',
  },
  'orchestrator-mcp': {
    settings: ['AGENT_ORCHESTRATOR_API_URL', 'AGENT_COMMAND', 'AGENT_PROFILES_FILE'],
    hint: 'Set AGENT_COMMAND, or AGENT_ORCHESTRATOR_API_URL for a shared coordinator, in .env. Then start again.',
  },
};

export const KNOWN_SERVERS = [TODO_SERVER, ...Object.keys(OPTIONAL_SERVERS)];

const DISCOVERY_MS = 60_000;

/** The MCP servers whose tools the model and the page use. */
export class Servers {
  readonly todo: ToolServer;
  private readonly attached = new Map<string, ToolServer>();
  private readonly ownTools: OwnTool[] = [];
  /** What the supervisor last said of each server. */
  private readonly supervised = new Map<string, SupervisedServer>();
  private readonly stopping = new AbortController();
  /** Whether it is told which servers to attach. Otherwise it starts those that are configured. */
  private readonly isListed: boolean;
  private starting: Promise<unknown> | undefined;

  constructor(
    private readonly context: ServiceContext,
    private readonly childLog: TextSink,
    private readonly supervisor?: Supervisor,
  ) {
    const { settings } = context;
    const listed = supervisor ? [] : settings.get(SETTINGS.listedServers);
    this.isListed = supervisor !== undefined || listed.length > 0;
    const restriction = new Restriction(settings);
    const command = settings.get(SETTINGS.todoCommand);
    if (command)
      this.add(
        TODO_SERVER,
        'Check MCP_SERVER_COMMAND and MCP_SERVER_ARGS.',
        () =>
          overStdio(
            [command, ...settings.get(SETTINGS.todoArguments)],
            childEnvironment(settings, TODO_SERVER),
            childLog,
          ),
        restriction,
      );
    else this.addBin(TODO_SERVER);
    for (const { name, url } of listed)
      this.add(
        name,
        'Check that it runs, at its address in ASSISTANT_MCP_SERVERS and with the same token.',
        () => overHttp(url, settings),
        restriction,
      );
    this.todo = this.attached.get(TODO_SERVER)!;
  }

  get areDemo(): boolean {
    return this.supervisor?.isDemo === true;
  }

  start(): void {
    this.supervisor?.follow((servers) => servers.forEach((server) => this.update(server)));
    const attach = async (name: string): Promise<void> => {
      if (!(await this.isConfigured(name))) return;
      await this.discover(this.addBin(name));
    };
    const work = [
      ...[...this.attached.values()].map((server) => this.discover(server)),
      ...(this.isListed ? [] : Object.keys(OPTIONAL_SERVERS).map(attach)),
    ];
    this.starting = Promise.all(work).then(() => (this.starting = undefined));
  }

  /** The servers that can serve a user's turn. One that is down is tried in the background, unless none of theirs is up. */
  async usable(principal: Principal, options: Limits): Promise<ToolServer[]> {
    await this.started(options.signal);
    const all = [...this.attached.values()];
    const usable = (): ToolServer[] =>
      all.filter((server) => server.isUsable && server.toolsFor(principal).length > 0);
    const mustWait = usable().length === 0;
    await Promise.all(
      all
        .filter(({ isUsable }) => !isUsable)
        .map(async (server) => {
          if (mustWait && this.isVisible(server.name, principal)) await server.discover(options);
          else void this.discover(server);
        }),
    );
    return usable();
  }

  get(name: string): ToolServer | undefined {
    return this.attached.get(name);
  }

  addOwnTool(tool: OwnTool): void {
    this.ownTools.push(tool);
  }

  async named(name: string, signal: AbortSignal): Promise<ToolServer | undefined> {
    if (!this.attached.has(name)) await this.started(signal);
    return this.attached.get(name);
  }

  /** The names that the servers have in scopes. */
  scopeNames(): string[] {
    return this.names().map((name) => this.scopeNameOf(name));
  }

  /** Of the servers that the user has a scope for. */
  statuses(principal: Principal): ServerStatus[] {
    return this.names()
      .filter((name) => this.isVisible(name, principal))
      .map((name) => {
        const told = this.supervised.get(name);
        if (told?.state === 'not_configured')
          return { name, state: told.state, tools: [], problem: told.problem };
        const status = this.attached.get(name)?.status(principal);
        if (status || this.starting) return status ?? { name, state: 'connecting', tools: [] };
        return {
          name,
          state: 'not_configured',
          tools: [],
          problem: { message: `${name} is not set up.`, hint: OPTIONAL_SERVERS[name]!.hint },
        };
      });
  }

  async close(): Promise<void> {
    this.stopping.abort();
    await this.starting;
    await Promise.all([...this.attached.values()].map((server) => server.close()));
  }

  private update(told: SupervisedServer): void {
    const { name } = told;
    if (JSON.stringify(told) === JSON.stringify(this.supervised.get(name))) return;
    this.supervised.set(name, told);
    if (told.state === 'not_configured') return;
    const server = this.attached.get(name) ?? this.addSupervised(name);
    if (told.state === 'running') {
      server.setOutage(undefined);
      void this.discover(server);
    } else {
      server.setOutage(new AppError('unavailable', told.problem.message, { hint: told.problem.hint }));
    }
  }

  private addSupervised(name: string): ToolServer {
    const { settings } = this.context;
    const openTransport = (): Transport => {
      const told = this.supervised.get(name);
      if (told?.state !== 'running') throw new Error('it is not running');
      return overHttp(new URL(told.url), settings);
    };
    const repair = 'Its log is in the output of `quarterdeck up`.';
    return this.add(name, repair, openTransport, new Restriction(settings));
  }

  private names(): string[] {
    return [...new Set([...KNOWN_SERVERS, ...this.attached.keys()])];
  }

  private scopeNameOf(name: string): string {
    return this.attached.get(name)?.access.scopeName ?? scopeNameOf(name);
  }

  private isVisible(name: string, principal: Principal): boolean {
    return hasScope(principal, `${this.scopeNameOf(name)}:read`);
  }

  private async started(signal: AbortSignal): Promise<void> {
    if (this.starting) await unlessAborted(this.starting, signal);
  }

  private discover(server: ToolServer): Promise<void> {
    return server.discover({ signal: this.stopping.signal, deadline: Deadline.in(DISCOVERY_MS) });
  }

  private async isConfigured(name: string): Promise<boolean> {
    const { settings, logger } = this.context;
    if (OPTIONAL_SERVERS[name]!.settings.some((variable) => settings.text(variable))) return true;
    if (name !== 'coder-fleet-mcp') return false;
    try {
      const { backend } = await readManifest(
        findBin(packageInfo().root, name),
        childEnvironment(settings, name),
        this.stopping.signal,
      );
      return backend !== undefined;
    } catch (error) {
      logger.debug('server not attached', { server: name, reason: messageOf(error) });
      return false;
    }
  }

  private addBin(name: string): ToolServer {
    return this.add(name, `\`${name} doctor\` shows the repair.`, () =>
      overStdio(
        [process.execPath, findBin(packageInfo().root, name)],
        childEnvironment(this.context.settings, name),
        this.childLog,
      ),
    );
  }

  private add(
    name: string,
    repair: string,
    openTransport: () => Transport,
    restriction?: Restriction,
  ): ToolServer {
    const { settings, redactor } = this.context;
    const server = new ToolServer(name, openTransport, repair, settings, redactor, restriction);
    server.ownTools = () => this.ownTools.filter((own) => own.server === name);
    this.attached.set(name, server);
    return server;
  }
}

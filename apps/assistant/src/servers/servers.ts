import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { ServerStatus, SupervisedServer } from '@quarterdeck/assistant-wire';
import { hasScope, type Principal, scopeNameOf } from '@quarterdeck/auth';
import {
  AppError,
  Deadline,
  packageInfo,
  type ServiceContext,
  type TextSink,
  unlessAborted,
} from '@quarterdeck/base';
import { findBin, Restriction } from '@quarterdeck/mcp-core';
import { SETTINGS } from '../settings.js';
import { isSetUp, KNOWN_SERVERS, OPTIONAL_SERVERS, TODO_SERVER } from './known-servers.js';
import type { Limits } from './server-connection.js';
import type { Supervisor } from './supervisor.js';
import { type OwnTool, ToolServer, type ToolServerOptions } from './tool-server.js';
import { childEnvironment, overHttp, overStdio } from './transports.js';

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
    if (command) {
      const args = settings.get(SETTINGS.todoArguments);
      this.add({
        name: TODO_SERVER,
        repair: 'Check MCP_SERVER_COMMAND and MCP_SERVER_ARGS.',
        openTransport: () => overStdio([command, ...args], childEnvironment(settings, TODO_SERVER), childLog),
        restriction,
      });
    } else this.addBin(TODO_SERVER);
    for (const { name, url } of listed)
      this.add({
        name,
        repair: 'Check that it runs, at its address in ASSISTANT_MCP_SERVERS and with the same token.',
        openTransport: () => overHttp(url, settings),
        restriction,
      });
    this.todo = this.attached.get(TODO_SERVER)!;
  }

  get areDemo(): boolean {
    return this.supervisor?.isDemo === true;
  }

  start(): void {
    this.supervisor?.follow((servers) => servers.forEach((server) => this.update(server)));
    const attach = async (name: string): Promise<void> => {
      if (!(await isSetUp(name, this.context, this.stopping.signal))) return;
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
    await Promise.all([...this.attached.values()].map((server) => server.connection.close()));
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
    return this.add({ name, repair, openTransport, restriction: new Restriction(settings) });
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

  private addBin(name: string): ToolServer {
    const openTransport = (): Transport =>
      overStdio(
        [process.execPath, findBin(packageInfo().root, name)],
        childEnvironment(this.context.settings, name),
        this.childLog,
      );
    return this.add({ name, repair: `\`${name} doctor\` shows the repair.`, openTransport });
  }

  private add(options: Omit<ToolServerOptions, 'ownTools'>): ToolServer {
    const ownTools = (): OwnTool[] => this.ownTools.filter((own) => own.server === options.name);
    const server = new ToolServer({ ...options, ownTools }, this.context);
    this.attached.set(options.name, server);
    return server;
  }
}

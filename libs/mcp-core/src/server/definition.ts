import type { AppError, Backend, Check, ServiceContext, Settings, SettingSpec } from '@quarterdeck/base';
import type { Terminal } from '@quarterdeck/terminal';
import type { Command } from 'commander';
import type { Tool } from '../tools/define-tool.js';
import type { Attention } from './attention.js';
import type { Prompt } from './prompts.js';
import type { Resource } from './resources.js';

/** What a verb of a server's own is given. */
export interface CommandContext<Services = unknown> {
  terminal: Terminal;
  /** The server's services. Call it inside the verb's action. */
  services: () => Promise<Services>;
  /** Why the settings forbid one of the server's tools, for a verb that does the same work. */
  refusalOf: (tool: Tool<Services>) => AppError | undefined;
  /** Reads the settings, flags included. Call it inside the verb's action. */
  open: () => ServiceContext;
  /** Aborts on Ctrl+C, SIGTERM and SIGHUP. */
  signal: AbortSignal;
  setExitStatus: (status: number) => void;
}

/** A Prometheus gauge, with one sample for each set of labels. */
export interface GaugeReading {
  name: string;
  help: string;
  samples: { labels: Record<string, string>; value: number }[];
}

/** A server is a list of tools and their services. `runMain` makes a program of it. */
export interface ServerDefinition<Services> {
  /** The bin's name. */
  name: string;
  description: string;
  /** Shown to the model when a client connects. */
  instructions: string;
  defaultPort: number;
  settings: readonly SettingSpec[];
  tools: readonly Tool<Services>[];
  /** Its data belongs to whoever made it, so the audit leaves out the text of everyone but the operator. */
  hasOwners?: true;
  resources?: readonly Resource[];
  /** What needs a person, which is offered as `quarterdeck://attention`. */
  attention?: Attention<Services>;
  prompts?: readonly Prompt[];
  /** A cheap read that shows the server works; `quarterdeck up` calls it. */
  probe: { tool: string; arguments?: Record<string, unknown> };
  /** Goes by the settings and local files alone. It may throw `not_configured`. */
  describeBackend(settings: Settings): Backend | Promise<Backend>;
  /** Runs at the first call, and again at the next if it threw. Import anything heavy in here. */
  createServices(context: ServiceContext): Services | Promise<Services>;
  /** Runs once, soon after the start, unless a call has come by then. Its failure is ignored. */
  whenIdle?(services: Services): Promise<void>;
  closeServices?(services: Services): Promise<void>;
  /** Checks the backend and changes nothing. A thrown AppError becomes a failed check. */
  doctor(services: Services, signal: AbortSignal): Promise<Check[]>;
  /** The backend's figures for `/metrics`, read at each scrape. What is unknown is left out. */
  gauges?(services: Services, signal: AbortSignal): Promise<GaugeReading[]>;
  /** Adds verbs that are not tools. */
  addCommands?(program: Command, context: CommandContext<Services>): void;
}

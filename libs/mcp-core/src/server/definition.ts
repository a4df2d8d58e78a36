import type { Command } from 'commander';
import type { Terminal } from '../cli/terminal.js';
import type { Logger } from '../logger.js';
import type { Settings } from '../settings/settings.js';
import type { SettingSpec } from '../settings/specs.js';
import type { Redactor } from '../text/redaction.js';
import type { Tool } from '../tools/define-tool.js';
import type { Prompt } from './prompts.js';
import type { Resource } from './resources.js';
import type { Runtime } from './runtime.js';

/** What a server's services are built from. */
export interface ServiceContext {
  settings: Settings;
  logger: Logger;
  /** Knows the settings' secrets already. Add any that the services come by later. */
  redactor: Redactor;
}

/** One line of `doctor`. */
export interface Check {
  name: string;
  status: 'ok' | 'warning' | 'error';
  detail: string;
  repair?: string;
}

/** Where a server's calls go. */
export interface Backend {
  address: string;
  /** `configured` by a setting, `found` on this machine, or the `default` when neither. */
  origin: 'configured' | 'found' | 'default';
}

/** What a verb of a server's own is given. */
export interface CommandContext<Services = unknown> {
  terminal: Terminal;
  /** For calling the server's own tools. Call it inside the verb's action. */
  runtime: () => Runtime<Services>;
  /** Reads the settings, flags included. Call it inside the verb's action. */
  open: () => ServiceContext;
  /** Aborts on Ctrl+C, SIGTERM and SIGHUP. */
  signal: AbortSignal;
  setExitStatus: (status: number) => void;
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
  resources?: readonly Resource[];
  prompts?: readonly Prompt[];
  /** A cheap read that shows the server works; `quarterdeck up` calls it. */
  probe: { tool: string; arguments?: Record<string, unknown> };
  /** Goes by the settings and local files alone. It may throw `not_configured`. */
  describeBackend(settings: Settings): Backend | Promise<Backend>;
  /** Runs at the first call, and again at the next if it threw. Import anything heavy in here. */
  createServices(context: ServiceContext): Services | Promise<Services>;
  closeServices?(services: Services): Promise<void>;
  /** Checks the backend and changes nothing. A thrown ToolError becomes a failed check. */
  doctor(services: Services, signal: AbortSignal): Promise<Check[]>;
  /** Adds verbs that are not tools. */
  addCommands?(program: Command, context: CommandContext<Services>): void;
}

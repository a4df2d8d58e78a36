import type { Environment } from '../build.js';
import type { Command } from './commands.js';
import type { McpOffer } from './mcp.js';
import type { Operation } from './openapi.js';
import type { Manifest } from './settings.js';

export interface Service {
  /** The settings that turn on every tool. */
  env?: Environment;
  routes: string[];
  mcp?: McpOffer;
  openapi?: Record<string, Operation>;
}

/** The contents of a release's `interface/<bin>.json`. */
export interface BinOffer {
  commands: Record<string, Command>;
  manifest?: Manifest;
  /** By the command line that starts each. */
  services: Record<string, Service>;
}

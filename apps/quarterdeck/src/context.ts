import { type Environment, Settings } from '@quarterdeck/base';
import { withCommonSettings } from '@quarterdeck/mcp-core';
import type { Terminal } from '@quarterdeck/terminal';

/** What every verb is given. */
export interface Context {
  terminal: Terminal;
  /** Aborts on Ctrl+C, SIGTERM and SIGHUP. */
  signal: AbortSignal;
  /** The folder that holds dist/ and examples/. */
  root: string;
}

export function openSettings(env: Environment, flags: Environment = {}): Settings {
  return new Settings({ program: 'quarterdeck', specs: withCommonSettings(), env, flags });
}

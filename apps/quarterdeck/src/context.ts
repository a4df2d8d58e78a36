import type { Settings } from '@quarterdeck/base';
import type { Terminal } from '@quarterdeck/terminal';
import type { SettingsOptions } from './settings.js';

/** What every verb is given. */
export interface Context {
  terminal: Terminal;
  /** Aborts on Ctrl+C, SIGTERM and SIGHUP. */
  signal: AbortSignal;
  /** The folder that holds dist/ and examples/. */
  root: string;
  /** Reads the settings. Their secrets are then masked in the error that ends the command, if there is one. */
  openSettings: (options: SettingsOptions) => Settings;
}

import { readTextIfExists } from './files.js';
import { createLogger, type Logger, type TextSink } from './logger.js';
import { Redactor } from './masking/redactor.js';
import { tokenFileIn } from './settings/home.js';
import type { Settings } from './settings/settings.js';

/** What a program's services are built from. */
export interface ServiceContext {
  settings: Settings;
  logger: Logger;
  /** Knows the settings' secrets already. Add any that the services come by later. */
  redactor: Redactor;
}

/** The home folder's token, if one has been made and we may read it. */
function storedToken(home: string): string | undefined {
  try {
    return readTextIfExists(tokenFileIn(home))?.trim();
  } catch {
    return undefined;
  }
}

/** Knows the settings' secrets, and those of the servers that share the file and the home folder. */
export function redactorOf(settings: Settings): Redactor {
  const redactor = new Redactor();
  for (const secret of [...settings.secrets(), ...settings.neighbouringSecrets(), storedToken(settings.home)])
    redactor.add(secret);
  return redactor;
}

export function createContext(settings: Settings, logSink: TextSink): ServiceContext {
  const redactor = redactorOf(settings);
  return { settings, redactor, logger: createLogger(settings, redactor, logSink) };
}

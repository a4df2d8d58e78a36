import { createLogger, type TextSink } from '../logger.js';
import type { Settings } from '../settings/settings.js';
import { storedToken } from '../settings/token.js';
import { Redactor } from '../text/redaction.js';
import type { ServiceContext } from './definition.js';

/** Knows the settings' secrets, and those of the servers that share the file and the home folder. */
export function redactorOf(settings: Settings): Redactor {
  const redactor = new Redactor();
  for (const secret of [...settings.secrets(), ...settings.neighbouringSecrets(), storedToken(settings)])
    redactor.add(secret);
  return redactor;
}

export function createContext(settings: Settings, logSink: TextSink): ServiceContext {
  const redactor = redactorOf(settings);
  return { settings, redactor, logger: createLogger(settings, redactor, logSink) };
}

import { createLogger, type TextSink } from '../logger.js';
import type { Settings } from '../settings/settings.js';
import { Redactor } from '../text/redaction.js';
import type { ServiceContext } from './definition.js';

/** A logger and a redactor that know the settings' secrets. */
export function createContext(settings: Settings, logSink: TextSink): ServiceContext {
  const redactor = new Redactor();
  for (const secret of settings.secrets()) redactor.add(secret);
  return { settings, redactor, logger: createLogger(settings, redactor, logSink) };
}

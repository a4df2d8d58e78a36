import { networkFrom, type ServiceContext, toolsFor } from '@quarterdeck/mcp-core';
import { SupervisordClient } from '@quarterdeck/supervisord-client';
import { locateDaemon } from './settings.js';

export interface Services {
  supervisor: SupervisordClient;
  /** The setting or file that gave the daemon's address. */
  addressSource: string;
}

export const defineTool = toolsFor<Services>();

export function createServices({ settings, redactor }: ServiceContext): Services {
  const { endpoint, origin, source } = locateDaemon(settings);
  redactor.add(endpoint.password);
  const supervisor = new SupervisordClient(endpoint, {
    network: networkFrom(settings),
    timeoutMs: settings.number('SUPERVISORD_TIMEOUT_SECONDS') * 1000,
    unavailableHint:
      origin === 'default'
        ? 'No supervisord.conf names a daemon. Start supervisord, and set SUPERVISORD_URL or SUPERVISORD_CONFIG.'
        : `Start supervisord, or correct the address, which comes from ${source}.`,
  });
  return { supervisor, addressSource: source };
}

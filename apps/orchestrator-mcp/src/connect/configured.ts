import { loadToken } from '@quarterdeck/auth';
import { isAppError, linkedController, type ServiceContext, type Settings } from '@quarterdeck/base';
import {
  connectionOptions,
  CoordinatorClient,
  type Credentials,
  fixedToken,
} from '@quarterdeck/coordinator-client';
import { isLoopback } from '@quarterdeck/http';
import { type CoordinatorSource, fixedSource } from '../facade/services.js';
import { API_URL } from '../settings.js';

const HEALTH_TIMEOUT_MS = 2000;

/** Coordinators that share a database may be listed together. */
export function coordinatorUrls(settings: Settings): URL[] {
  const addresses = settings.require(API_URL).split(/\s*,\s*(?=https?:\/\/)/i);
  if (addresses.every((address) => /^https?:\/\//i.test(address) && URL.canParse(address)))
    return addresses.map((address) => new URL(address));
  throw settings.invalid(API_URL, 'an address that starts with http:// or https://');
}

/** What `orchestrator-mcp coordinator` on this machine asks for when no token is configured. */
export function homeToken({ settings, redactor }: ServiceContext): Credentials {
  const token = loadToken(settings);
  redactor.add(token);
  return fixedToken(token);
}

/** Each call gets the coordinator that last worked, or else the next that does. */
function firstAnswering(clients: CoordinatorClient[]): CoordinatorSource {
  let preferred = clients[0]!;
  if (clients.length === 1) return fixedSource(preferred);
  return {
    async coordinator(signal) {
      for (const client of new Set([preferred, ...clients])) {
        const { controller, release } = linkedController(signal, AbortSignal.timeout(HEALTH_TIMEOUT_MS));
        const answers = await client.health(controller.signal).then(
          () => true,
          (error: unknown) => isAppError(error, 'authentication'),
        );
        release();
        signal.throwIfAborted();
        if (answers) return (preferred = client);
      }
      return preferred;
    },
    close: async () => void (await Promise.all(clients.map((client) => client.close()))),
  };
}

/** The coordinators that the settings name. */
export function configuredSource(context: ServiceContext): CoordinatorSource {
  const urls = coordinatorUrls(context.settings);
  const options = urls.map((url) => connectionOptions(context, url));
  const source = firstAnswering(options.map((each) => new CoordinatorClient(each)));
  if (options[0]?.credentials || !urls.every(({ hostname }) => isLoopback(hostname))) return source;

  let withToken: CoordinatorSource | undefined;
  return {
    async coordinator(signal) {
      if (withToken) return withToken.coordinator(signal);
      const anonymous = await source.coordinator(signal);
      // That token also opens our MCP servers, so no other kind of coordinator is shown it.
      const isOurs = await anonymous.isOurs(signal).catch((error: unknown) => {
        if (!isAppError(error, 'upstream', 'not_found', 'authentication')) throw error;
      });
      if (!isOurs) return anonymous;
      const credentials = homeToken(context);
      withToken ??= firstAnswering(options.map((each) => new CoordinatorClient({ ...each, credentials })));
      return withToken.coordinator(signal);
    },
    close: async () => void (await Promise.all([source.close(), withToken?.close()])),
  };
}

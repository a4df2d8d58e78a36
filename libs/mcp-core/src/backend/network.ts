import { readTextIfExists } from '../files.js';
import type { Settings } from '../settings/settings.js';

/** How backends are reached, and how much they may send. */
export interface Network {
  httpProxy?: string;
  httpsProxy?: string;
  noProxy?: string;
  /** PEM text, trusted besides the system's authorities. */
  ca?: string;
  maxResponseBytes?: number;
}

export function networkFrom(settings: Settings): Network {
  const either = (name: string): string | undefined => settings.get(name) ?? settings.get(name.toLowerCase());
  const proxy = (name: string): string | undefined => {
    const value = either(name);
    const address = value === undefined || value.includes('://') ? value : `http://${value}`;
    if (address && !URL.canParse(address))
      throw settings.invalid(name, 'an address such as http://proxy:3128');
    return address;
  };
  return {
    httpProxy: proxy('HTTP_PROXY'),
    httpsProxy: proxy('HTTPS_PROXY'),
    noProxy: either('NO_PROXY'),
    ca: readAuthorities(settings),
    maxResponseBytes: settings.number('QUARTERDECK_MAX_RESPONSE_MB') * 1024 * 1024,
  };
}

function readAuthorities(settings: Settings): string | undefined {
  const file = settings.path('QUARTERDECK_CA_FILE');
  if (!file) return undefined;
  try {
    const text = readTextIfExists(file);
    if (text?.includes('BEGIN CERTIFICATE')) return text;
  } catch {
    // An unreadable file has the same repair as a missing one.
  }
  throw settings.invalid('QUARTERDECK_CA_FILE', 'a readable PEM file of certificates');
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}

import { readTextIfExists, setting, type Setting, type Settings, type SettingSpec } from '@quarterdeck/base';

/** How backends are reached, and how much they may send. */
export interface Network {
  httpProxy?: string;
  httpsProxy?: string;
  noProxy?: string;
  /** PEM text, trusted besides the system's authorities. */
  ca?: string;
  maxResponseBytes?: number;
}

const proxy = (spec: SettingSpec): Setting<string | undefined> =>
  setting.custom(spec, (text, { invalid }) => {
    const address = text.includes('://') ? text : `http://${text}`;
    if (URL.canParse(address)) return address;
    throw invalid('an address such as http://proxy:3128');
  });

export const NETWORK_SETTINGS = {
  httpsProxy: proxy({
    name: 'HTTPS_PROXY',
    description: 'Proxy for https backends. Loopback is never proxied.',
  }),
  httpProxy: proxy({ name: 'HTTP_PROXY', description: 'Proxy for http backends.' }),
  noProxy: setting.text({
    name: 'NO_PROXY',
    description: 'Hosts to reach without the proxy, separated by commas.',
  }),
  authorities: setting.custom(
    { name: 'QUARTERDECK_CA_FILE', description: 'A PEM file of certificate authorities to trust as well.' },
    (file, { resolve, invalid }) => {
      try {
        const text = readTextIfExists(resolve(file));
        if (text?.includes('BEGIN CERTIFICATE')) return text;
      } catch {
        // An unreadable file has the same repair as a missing one.
      }
      throw invalid('a readable PEM file of certificates');
    },
  ),
  maxResponseMegabytes: setting.number({
    name: 'QUARTERDECK_MAX_RESPONSE_MB',
    default: '64',
    description: "The largest backend's reply that is read.",
  }),
};

export function networkFrom(settings: Settings): Network {
  const { httpProxy, httpsProxy, noProxy, authorities, maxResponseMegabytes } = NETWORK_SETTINGS;
  // By custom, the proxy variables are also written in lower case.
  const inEitherCase = (upper: Setting<string | undefined>): string | undefined =>
    settings.get(upper) ?? settings.get({ ...upper, name: upper.name.toLowerCase() });
  return {
    httpProxy: inEitherCase(httpProxy),
    httpsProxy: inEitherCase(httpsProxy),
    noProxy: inEitherCase(noProxy),
    ca: settings.get(authorities),
    maxResponseBytes: settings.get(maxResponseMegabytes) * 1024 * 1024,
  };
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}

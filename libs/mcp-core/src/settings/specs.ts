/** One setting of a program. Flags, `--manifest`, the docs and masking all derive from it. */
export interface SettingSpec {
  /** The environment variable. */
  name: string;
  description: string;
  /** In commander's notation: `-c, --config <file>`, or `--read-only` for a switch. */
  flag?: string;
  default?: string;
  /** Masked in all output. A secret has no flag, as other users can see a command line. */
  secret?: boolean;
}

/** What every program understands. */
export const COMMON_SETTINGS: readonly SettingSpec[] = [
  {
    name: 'QUARTERDECK_DOTENV',
    flag: '--dotenv <file>',
    description: "The settings file. By default `.env` in the checkout's root, else in the home folder.",
  },
  {
    name: 'QUARTERDECK_HOME',
    flag: '--home <folder>',
    description: 'The folder for the token and stored data. By default `quarterdeck` in the XDG data folder.',
  },
  { name: 'LOG_LEVEL', default: 'info', description: 'trace, debug, info, warn, error or silent.' },
  {
    name: 'MCP_READ_ONLY',
    flag: '--read-only',
    description: 'Neither list nor run tools that change anything.',
  },
  { name: 'MCP_TOOLS', flag: '--tools <names>', description: 'Offer only these tools, separated by commas.' },
  {
    name: 'MCP_AUTH_TOKEN',
    secret: true,
    description: 'The bearer token for HTTP. By default one is generated into `token` in the home folder.',
  },
  {
    name: 'MCP_ALLOWED_HOSTS',
    description: 'Host names to answer to besides loopback, separated by commas.',
  },
  { name: 'HTTPS_PROXY', description: 'Proxy for https backends. Loopback is never proxied.' },
  { name: 'HTTP_PROXY', description: 'Proxy for http backends.' },
  { name: 'NO_PROXY', description: 'Hosts to reach without the proxy, separated by commas.' },
  { name: 'QUARTERDECK_CA_FILE', description: 'A PEM file of certificate authorities to trust as well.' },
  {
    name: 'QUARTERDECK_MAX_RESPONSE_MB',
    default: '64',
    description: "The largest backend's reply that is read.",
  },
];

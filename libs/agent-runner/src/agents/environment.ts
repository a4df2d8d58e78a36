import fs from 'node:fs';
import {
  isSecretName,
  maskCredentials,
  parseDotenv,
  readTextIfExists,
  Redactor,
  type Settings,
  tokenFileIn,
} from '@quarterdeck/base';

// The settings of all of Quarterdeck's programs, since one environment often serves them all.
export const WITHHELD_PREFIXES = [
  'QUARTERDECK_',
  'AGENT_ORCHESTRATOR_',
  'ORCHESTRATOR_',
  'AUTH0_',
  'SUPERVISORD_',
  'OP_',
];
const WITHHELD = new RegExp(`^(?:${WITHHELD_PREFIXES.join('|')}|OTEL_\\w*HEADERS$)`);
export const SECRETS = [
  'DATABASE_URL',
  'TODO_DATABASE_URL',
  'ASSISTANT_DATABASE_URL',
  'AUTH_DATABASE_URL',
  'OAUTH_CLIENT_SECRET',
  'PGPASSWORD',
  'CODER_SESSION_TOKEN',
  'MCP_AUTH_TOKEN',
  'SUPERVISORD_PASSWORD',
  'OP_SERVICE_ACCOUNT_TOKEN',
  'GEMINI_API_KEY',
  'OPENAI_API_KEY',
  'OTEL_EXPORTER_OTLP_HEADERS',
  'OTEL_EXPORTER_OTLP_TRACES_HEADERS',
];
/** These would aim an agent's git at the runner's repository instead of its own. */
export const GIT_LOCATIONS = ['GIT_DIR', 'GIT_WORK_TREE', 'GIT_INDEX_FILE', 'GIT_COMMON_DIR'];
/** No program works without these, whatever they hold. */
const ESSENTIAL = new Set(['PATH', 'HOME', 'USER', 'LOGNAME', 'SHELL', 'LANG', 'TERM', 'TMPDIR']);
const UNMISTAKABLE_LENGTH = 16;
/** A value that is a secret whatever its name, as a 1Password session is. */
const OPAQUE = /^(?=.*\d)[\w+=-]{20,}$/;

type Variable = [name: string, value: string | undefined];

export const isWithheldName = (name: string): boolean => WITHHELD.test(name) || SECRETS.includes(name);

/** The passwords of the addresses in a text, as written and decoded. */
export function passwordsIn(text: string): string[] {
  return [...text.matchAll(/:\/\/[^\s/:@]*:([^\s/]+)@/g)].flatMap(([, password = '']) => {
    try {
      return [password, decodeURIComponent(password)];
    } catch {
      return [password];
    }
  });
}

/** Nothing for a pipe, which gives its content only once, or for a file that cannot be read. */
function contentOf(file: string | undefined): string {
  try {
    return (file && fs.statSync(file).isFile() && readTextIfExists(file)) || '';
  } catch {
    return '';
  }
}

/** The secrets among the withheld variables, also those in `.env` that the environment overrides. */
function withheldSecrets(settings: Settings): string[] {
  const { env, file, problem, home } = settings;
  const inFile = file && !problem ? parseDotenv(contentOf(file), file) : [];
  const variables: Variable[] = [
    ...Object.entries(env),
    ...inFile.map(({ name, value }): Variable => [name, value]),
    ...SECRETS.map((name): Variable => [name, settings.text(name)]),
    ['MCP_AUTH_TOKEN', contentOf(tokenFileIn(home))],
  ];
  const secrets = variables.flatMap(([name, written = '']) => {
    const value = written.trim();
    if (!isWithheldName(name) || value.startsWith('op://')) return [];
    const isSecret = SECRETS.includes(name) || isSecretName(name) || OPAQUE.test(value);
    return [...(isSecret ? [value] : []), ...passwordsIn(value)];
  });
  return [...new Set([...settings.secrets(), ...secrets])].filter(Boolean);
}

/** A short secret may turn up by chance, so it counts only as the whole value or in the place of a credential. */
function detectorOf(secret: string): (name: string, value: string) => boolean {
  const redactor = new Redactor();
  redactor.add(secret);
  const holds = (text: string): boolean => redactor.mask(text) !== text;
  if (secret.length >= UNMISTAKABLE_LENGTH) return (_name, value) => holds(value);
  // The redactor leaves an ordinary word, such as `postgres`, alone unless it stands as a credential.
  if (!holds(secret)) return (name, value) => holds(`${name}=${value}`);
  const countIn = (text: string): number => text.split(secret).length;
  return (name, value) => {
    const line = `${name}=${value}`;
    const standsAsCredential = holds(value) && countIn(maskCredentials(line)) < countIn(line);
    return standsAsCredential || [secret, `Bearer ${secret}`].includes(value.trim());
  };
}

/** What every started program inherits: the runner's environment without Quarterdeck's secrets, under any name. */
export function inheritedEnvironment(settings: Settings): Record<string, string> {
  const detectors = withheldSecrets(settings).map(detectorOf);
  const secretNames = new Set(settings.specs.filter((spec) => spec.secret).map((spec) => spec.name));
  const isWithheld = (name: string, value: string): boolean =>
    isWithheldName(name) ||
    GIT_LOCATIONS.includes(name) ||
    secretNames.has(name) ||
    detectors.some((holdsSecret) => holdsSecret(name, value));
  return Object.fromEntries(
    Object.entries(settings.env).flatMap(([name, value]) =>
      value !== undefined && (ESSENTIAL.has(name) || !isWithheld(name, value)) ? [[name, value]] : [],
    ),
  );
}

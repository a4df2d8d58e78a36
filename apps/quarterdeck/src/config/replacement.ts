import { isRecord } from '@quarterdeck/base';
import { SERVERS } from '../servers.js';
import type { Client, Entry } from './clients.js';
import { cannotEdit } from './format.js';

const wordsOf = (value: unknown): string[] => [value].flat().filter((word) => typeof word === 'string');
const keysOf = (value: unknown): string[] => (isRecord(value) ? Object.keys(value) : []);
const addressOf = ({ url, httpUrl }: Entry): unknown => url ?? httpUrl;

/** A program's name without its folder, or the quote that closes it for a remote shell. */
const fileName = (word: string): string => word.replace(/^.*[\\/]|'$/g, '');

/** Our entries run one of our bins, or send our token. A package that npx or uvx fetches under a like name is not ours. */
function isOurs({ command, args, headers, bearer_token_env_var }: Entry): boolean {
  const [program = '', ...rest] = [...wordsOf(command), ...wordsOf(args)].map(fileName);
  const programs = ['ssh', 'node'].includes(program) ? rest : [program];
  return (
    SERVERS.some((bin) => programs.includes(bin) || [program, ...rest].includes(`${bin}.mjs`)) ||
    JSON.stringify([headers, bearer_token_env_var]).includes('MCP_AUTH_TOKEN')
  );
}

/** Each flag with its value, which may be a secret and so is only compared. */
function flagsOf({ command, args }: Entry): Map<string, string | undefined> {
  const words = [...wordsOf(command), ...wordsOf(args)];
  const flags = new Map<string, string | undefined>();
  for (const [index, word] of words.entries()) {
    const [, flag, attached] = /^(--[\w-]+|-\w)=?(.*)/s.exec(word) ?? [];
    const next = words[index + 1];
    if (flag) flags.set(flag, attached || (next?.startsWith('-') ? undefined : next));
  }
  return flags;
}

function lossesOf(old: Entry, entry: Entry): string[] {
  const flags = flagsOf(entry);
  const staysHttp = addressOf(old) !== undefined && addressOf(entry) !== undefined;
  return [
    ...[...flagsOf(old)].flatMap(([flag, value]) => {
      if (!flags.has(flag)) return flag;
      return flags.get(flag) === value ? [] : `its old ${flag}`;
    }),
    ...(staysHttp && addressOf(old) !== addressOf(entry) ? ['its old address'] : []),
    ...keysOf(old.headers)
      .filter((header) => header.toLowerCase() !== 'authorization')
      .map((header) => `the header ${header}`),
  ];
}

/** Throws if `entry` must not take the place of `old`. Otherwise it gives what to tell the user about the change. */
export function checkReplacement(name: string, old: Entry, entry: Entry, client: Client): string[] {
  if ((old.command ?? addressOf(old)) !== undefined && !isOurs(old))
    throw cannotEdit(`its entry "${name}" is another server, which must be renamed or removed first`);
  const kind = addressOf(entry) === undefined ? 'stdio' : 'http';
  const rejected = client.rejects?.[kind].filter((key) => key in old) ?? [];
  if (rejected.length > 0)
    throw cannotEdit(
      `its entry "${name}" has ${rejected.join(', ')}, which this client rejects for a server over ${kind}`,
    );
  const lost = lossesOf(old, entry);
  const idle = kind === 'http' ? keysOf(old.env ?? old.environment) : [];
  return [
    ...(lost.length > 0 ? [`${name} no longer has ${lost.join(', ')}.`] : []),
    ...(idle.length > 0 ? [`The env of ${name} has no effect over HTTP: ${idle.join(', ')}.`] : []),
  ];
}

// Some of git's settings are commands, and all worktrees share them. Those that a session began with are
// the user's, such as Git LFS. Any that came later may be an agent's, and are not run.
import fs from 'node:fs';
import path from 'node:path';
import { shellWord } from '@quarterdeck/base';
import { shown } from './file-names.js';
import type { Git, Setting } from './git.js';

export type Programs = Record<string, string>;

const FILTER = /^(filter\..+)\.(?:clean|smudge|process)$/s;
const MERGE_DRIVER = /^merge\..+\.driver$/s;
const TRANSPORT =
  /^(?:core\.(?:sshcommand|askpass|gitproxy|alternaterefscommand)|credential\.(?:.+\.)?helper|remote\..+\.(?:receivepack|uploadpack|vcs)|gpg\.(?:.+\.)?program)$/s;

export interface Guarded {
  git: Git;
  /** The repository's own settings that run a program, as they are now. */
  programs: Programs;
  /** Those that differ from the trusted ones. Filters and merge drivers among them are switched off. */
  changed: string[];
  /** The commands of the filters that may run, from the repository's settings or the user's. */
  filters: Programs;
}

export const isTransportSetting = (key: string): boolean => TRANSPORT.test(key);

/** A script that is named by a relative path would be the agent's copy, so the user's is named in its place. */
function withScriptsFrom(root: string, command: string): string {
  return command.replace(/(?<=^|\s)(["']?)([\w.][\w./-]*)\1(?=\s|$)/g, (word, _quote, name: string) => {
    const file = path.join(root, name);
    const isScript = /[./]/.test(name) && fs.existsSync(file) && fs.statSync(file).isFile();
    return isScript ? shellWord(file) : word;
  });
}

function switchedOff(key: string): Setting[] {
  const filter = FILTER.exec(key)?.[1];
  // A driver that fails gives a conflict, where an empty one would take one side without a word.
  if (!filter) return [[key, 'false']];
  return [
    [key, ''],
    [`${filter}.required`, 'false'],
  ];
}

/** For a git that should run none, not even the user's own. */
export const withoutFilters = (git: Git, { filters }: Guarded): Git =>
  git.with({ settings: Object.keys(filters).flatMap(switchedOff) });

/** They apply where the user has set nothing. */
const DEFAULTS: Setting[] = [
  // Without an identity git refuses to commit, as on a server that nobody has set up.
  ['user.name', 'Quarterdeck'],
  ['user.email', 'quarterdeck@localhost'],
  // A checkout uses every core.
  ['checkout.workers', '0'],
];

/**
 * @param trusted Undefined trusts the present settings.
 * @param root The user's own checkout.
 */
export async function guard(git: Git, trusted: Programs | undefined, root: string): Promise<Guarded> {
  const entries = (await git.entries('config', '--list', '-z', '--show-scope')).map(shown);
  const [own, others] = [new Map<string, string>(), new Map<string, string>()];
  for (let at = 0; at < entries.length; at += 2) {
    const [key = '', ...lines] = entries[at + 1]!.split('\n');
    (entries[at] === 'local' || entries[at] === 'worktree' ? own : others).set(key, lines.join('\n'));
  }
  const converts = (key: string): boolean => FILTER.test(key) || MERGE_DRIVER.test(key);
  const programs = Object.fromEntries([...own].filter(([key]) => converts(key) || isTransportSetting(key)));
  const allowed = trusted ?? programs;
  const changed = Object.keys(programs).filter((key) => programs[key] !== (allowed[key] ?? others.get(key)));
  const settings = [...new Set([...own.keys(), ...others.keys()])]
    .filter(converts)
    .flatMap((key): Setting[] => {
      const command = allowed[key] ?? others.get(key);
      return command === undefined ? switchedOff(key) : [[key, withScriptsFrom(root, command)]];
    });
  const defaults = DEFAULTS.filter(([key]) => !own.has(key) && !others.has(key));
  const filters = Object.fromEntries(
    [...own.keys(), ...others.keys()].flatMap((key): Setting[] => {
      const command = FILTER.test(key) && (allowed[key] ?? others.get(key));
      return command ? [[key, command]] : [];
    }),
  );
  return { git: git.with({ settings: [...settings, ...defaults] }), programs, changed, filters };
}

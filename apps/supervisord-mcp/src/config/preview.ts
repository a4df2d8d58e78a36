// What an apply would change.
import { MASK } from '@quarterdeck/base';
import type { ConfigChanges, ProcessInfo } from '@quarterdeck/supervisord-client';
import type { Daemon } from '../hosts/daemon.js';
import { listNames } from '../hosts/names.js';
import type { Services } from '../services.js';
import { Copies } from './copies.js';
import { definitionsOf } from './definitions.js';
import { traitsOf } from './keep-copy.js';
import { findFiles } from './main-file.js';
import { pendingChanges } from './read.js';
import { maskFor } from './secrets.js';

/** A value is null where the setting is absent. */
interface Difference {
  group: string;
  setting: string;
  old: string | null;
  new: string | null;
}

export interface Preview extends ConfigChanges {
  would_stop: string[];
  protected: string[];
  differences: Difference[];
  /** What could not be established. */
  notes: string[];
}

const MAX_VALUE_LENGTH = 500;
/** Any other key is `environment`, a misspelling of it, or one of its lines that has lost its indent. */
const SHOWN_KEY =
  /^(?:command|process_name|numprocs(?:_start)?|priority|auto(?:re)?start|start(?:secs|retries)|exitcodes|stop(?:signal|waitsecs)|(?:stop|kill)asgroup|user|redirect_stderr|std(?:out|err)_(?:logfile|capture|events|syslog)\w*|directory|umask|serverurl|programs|events|buffer_size|result_handler|socket(?:_backlog|_owner|_mode)?)$/;

export async function previewChanges(
  daemon: Daemon,
  services: Services,
  signal: AbortSignal,
): Promise<Preview> {
  const { changes, processes } = await pendingChanges(daemon, signal);
  const groups = new Set([...changes.changed, ...changes.removed]);
  const affected = processes.filter(({ group }) => groups.has(group));
  return {
    ...changes,
    would_stop: affected.filter(({ pid }) => pid).map(({ name }) => name),
    protected: affected.filter((process) => services.protection.isProtected(process)).map(({ name }) => name),
    ...(await compare(daemon, services, changes.changed, affected, signal)),
  };
}

async function compare(
  daemon: Daemon,
  services: Services,
  changed: string[],
  processes: ProcessInfo[],
  signal: AbortSignal,
): Promise<Pick<Preview, 'differences' | 'notes'>> {
  if (changed.length === 0) return { differences: [], notes: [] };
  const unknown = (groups: string[], cause: string): string =>
    `Which settings of ${listNames(groups)} differ is not known, as ${cause}; get_process_config shows the new ones.`;
  const local = await findFiles(daemon, services, signal);
  if (!local) return { differences: [], notes: [unknown(changed, "the daemon's files are out of reach")] };

  const defined = definitionsOf(local);
  const { running } = new Copies(services.home, local.main).readNotes();
  const differences: Difference[] = [];
  const [unseen, unsure]: [string[], string[]] = [[], []];
  for (const group of changed) {
    const [before, after] = [running.find((seen) => seen.group === group), defined.get(group)];
    const found = before && after ? differencesOf(group, before.settings, after.settings) : [];
    differences.push(...found);
    if (found.length === 0) unseen.push(group);
    else if (!traitsOf(group, processes).some((trait) => before?.traits.includes(trait))) unsure.push(group);
  }

  const texts = differences.flatMap((row) => [row.old ?? '', row.new ?? '']);
  const mask = await maskFor(daemon, { texts, pids: processes.flatMap(({ pid }) => pid ?? []) }, signal);
  const shown = (text: string | null): string | null => text && mask(text, MAX_VALUE_LENGTH);
  const notes = [];
  if (unseen.length > 0) notes.push(unknown(unseen, 'the version that runs was never seen'));
  if (unsure.length > 0)
    notes.push(
      `The old values of ${listNames(unsure)} are those last seen; another version may have been applied since.`,
    );
  return {
    differences: differences.map((row) => ({ ...row, old: shown(row.old), new: shown(row.new) })),
    notes,
  };
}

function differencesOf(
  group: string,
  before: Record<string, string>,
  after: Record<string, string>,
): Difference[] {
  const names = Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]);
  return names.map((name) => {
    const [, section = '', key = ''] = /^(\S+) (.*)$/s.exec(name) ?? [];
    const hide = (text: string | undefined): string | null => {
      if (text === undefined) return null;
      // With one space too many before it, `environment` continues the value above.
      return SHOWN_KEY.test(key) ? text.replace(/(\nenvironment\s*[=:]).*/is, `$1${MASK}`) : MASK;
    };
    const setting = section === `program:${group}` ? key : `[${section}] ${key}`;
    return { group, setting, old: hide(before[name]), new: hide(after[name]) };
  });
}

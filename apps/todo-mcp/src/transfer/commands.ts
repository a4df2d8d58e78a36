import {
  AppError,
  countOf,
  listSome,
  TIME_ZONE_SETTING,
  timeZoneNamed,
  unlessAborted,
} from '@quarterdeck/base';
import type { CommandContext } from '@quarterdeck/mcp-core';
import { Calendar } from '../dates/calendar.js';
import type { Services } from '../services.js';
import { allRows } from '../store/export.js';
import { importRows, interruptedImport, planImport } from '../store/import.js';
import type { TodoRow } from '../store/schema.js';
import type { Store } from '../store/store.js';
import { type Format, formatOf } from './detect.js';
import { isDatabase, readInput } from './input.js';
import { Losses } from './losses.js';
import { writeWhole } from './output.js';
import { checkOwner, giveTo } from './owners.js';
import { readExport } from './read-json.js';
import { readTable } from './read-table.js';
import { readTaskwarrior } from './read-taskwarrior.js';
import { readTodoist } from './read-todoist.js';
import { readTodoTxt } from './read-todotxt.js';
import { type Contents, MAX_BYTES, MAX_TODOS, quoted, Reading } from './reading.js';
import { reportImport } from './report.js';
import { ORIGIN_PREFIX } from './taskwarrior-format.js';
import { writeCsv } from './write-csv.js';
import { writeJson } from './write-json.js';
import { writeTaskwarrior } from './write-taskwarrior.js';

type Context = CommandContext<Services>;
/** `isNamed` says that the user named the format, so a reader need not doubt it. */
type Reader = (text: string, reading: Reading, isNamed: boolean) => Contents;

interface ImportOptions {
  format?: Format;
  tag?: string;
  owner?: string;
  timeZone?: string;
  dryRun?: boolean;
}

const READERS: Record<Format, { name: string; read: Reader }> = {
  json: { name: 'an export', read: readExport },
  taskwarrior: { name: 'Taskwarrior', read: readTaskwarrior },
  todoist: { name: 'Todoist', read: readTodoist },
  todotxt: { name: 'todo.txt', read: readTodoTxt },
};
const WRITERS = { json: writeJson, csv: writeCsv, taskwarrior: writeTaskwarrior };

async function openList(
  zone: string | undefined,
  context: Context,
): Promise<{ store: Store; calendar: Calendar }> {
  if (zone !== undefined && !timeZoneNamed(zone))
    throw new AppError('invalid_input', `"${zone}" is no time zone.`, {
      hint: 'Name one such as Europe/Berlin.',
    });
  const services = await context.services();
  return {
    store: await services.openForOperator(context.signal),
    calendar: new Calendar(zone ? timeZoneNamed(zone)! : services.settings.get(TIME_ZONE_SETTING)),
  };
}

export async function runImport(
  source: string,
  { format, tag, owner, timeZone, dryRun }: ImportOptions,
  context: Context,
): Promise<void> {
  checkOwner(owner);
  const { terminal, signal } = context;
  const { store, calendar } = await openList(timeZone, context);
  const reading = new Reading(calendar, context.open().redactor, tag?.trim().toLowerCase());
  let contents: Contents;
  let formatName: string | undefined;
  if (!format && (await isDatabase(source))) contents = await readTable(source, reading);
  else {
    const text = await unlessAborted(readInput(source, terminal.stdin), signal).catch((error: unknown) => {
      throw signal.aborted ? interruptedImport() : error;
    });
    const { name, read } = READERS[format ?? formatOf(text)];
    [contents, formatName] = [read(text, reading, format !== undefined), name];
    reading.refuseIfBroken();
  }
  if (tag && contents.hasOwnIds) {
    throw new AppError('invalid_input', "Nothing was imported: --tag is only for another program's file.", {
      hint: 'Leave it out.',
    });
  }
  if (owner !== undefined) giveTo(owner, contents);
  const imported = await (dryRun ? planImport(store, contents) : importRows(store, contents, signal));
  terminal.stdout.write(`${reportImport(contents, imported, reading, { formatName, dryRun }).join('\n')}\n`);
}

export async function runExport(
  { format = 'json', owner, timeZone }: { format?: keyof typeof WRITERS; owner?: string; timeZone?: string },
  context: Context,
): Promise<void> {
  checkOwner(owner);
  const { terminal, signal } = context;
  const { redactor } = context.open();
  const { store, calendar } = await openList(timeZone, context);
  const rows = await allRows(store, owner);
  const losses = new Losses();
  const lose = (kind: string, { id, title }: TodoRow): void =>
    losses.add(kind, () => `todo ${id} ${quoted(title, redactor)}`);
  const bytes = await writeWhole(terminal.stdout, WRITERS[format](rows, calendar, lose), signal);

  const notices = losses.lines('Taskwarrior cannot hold these as they are:');
  if (owner !== undefined && rows.length === 0)
    notices.push(`The export is empty: no todo belongs to ${owner}. \`todo-mcp list\` shows the owners.`);
  if (format === 'taskwarrior' && rows.some(({ origin }) => origin?.startsWith(ORIGIN_PREFIX)))
    notices.push(
      'Import this into an empty Taskwarrior. In the one that the tasks came from, it would overwrite them.',
    );
  const secret = rows.filter(({ title, description, tags }) =>
    [title, description, tags].some((text) => text && redactor.mask(text) !== text),
  );
  if (secret.length > 0) {
    const ids = listSome(
      secret.map(({ id }) => String(id)),
      5,
    );
    notices.push(
      `The export holds a configured secret, unmasked, in ${countOf(secret.length, 'todo')} (${ids}). Keep it private.`,
    );
  }
  if (format === 'json' && (bytes > MAX_BYTES || rows.length > MAX_TODOS))
    notices.push('The export is larger than import takes in one file. Keep a copy of the database too.');
  for (const notice of notices) terminal.stderr.write(`${notice}\n`);
}

import { isRecord, type Settings, TIME_ZONE_SETTING, toAppError } from '@quarterdeck/base';
import { formatTable, paintFor, screenOf, type Terminal, type View } from '@quarterdeck/terminal';
import { draw } from '@quarterdeck/terminal/commands';
import type { Runtime } from '../server/runtime.js';
import type { Tool } from '../tools/define-tool.js';
import type { Envelope, Outcome } from '../tools/outcome.js';
import { renderData, renderHeadline } from '../tools/render.js';
import { type Reword, rewordingFor } from './hints.js';
import { rowsOf } from './rows.js';

type Print = (envelope: Envelope, args: Record<string, unknown>) => void;

const PREFIXES = { ok: '', warning: 'Warning: ', error: 'Error: ' };
const STYLES = { ok: undefined, warning: 'yellow', error: 'red' } as const;
/** The message tells a person where a page stands. */
const PAGING = /^(total_count|next_offset|cursor|page|page_size|has_(next|previous)_page)$/;

const headline = ({ status }: Outcome<unknown>, text: string): View => [
  { prose: PREFIXES[status] + text, style: STYLES[status] },
];

/** The lines of output that a row of trouble carries, such as a log's tail. */
const evidenceOf = (row: Record<string, unknown>): View =>
  Object.values(row).map(
    (value) => row.status !== 'ok' && Array.isArray(value) && { prose: value.join('\n'), indent: 2 },
  );

function bodyOf<Services>({ cli, annotations }: Tool<Services>, { data }: Envelope, reword: Reword): View {
  if (!data) return [];
  if (cli?.view) return cli.view(data, reword);
  if (cli?.render) return [{ verbatim: cli.render(data) }];
  if (!annotations.readOnlyHint) return [];
  const facts = Object.entries(data).filter(([field, value]) => value !== undefined && !PAGING.test(field));
  const only = facts.length === 1 ? facts[0]![1] : undefined;
  return [{ facts: isRecord(only) ? only : Object.fromEntries(facts) }];
}

/** A reply as a person reads it, in the order in which it is printed. */
function partsOf<Services>(
  tool: Tool<Services>,
  envelope: Envelope,
  reword: Reword,
): Record<'rows' | 'message' | 'body' | 'nextStep', View> {
  const nextStep = ({ error }: Outcome<unknown>, row?: object): View => [
    error && { prose: `Next: ${reword(error.hint, row)}` },
  ];
  const rows = rowsOf(envelope);
  const body = bodyOf(tool, envelope, reword);
  const [only] = rows;
  if (!only || (rows.length === 1 && envelope.message.includes(only.message))) {
    return {
      rows: [],
      message: headline(envelope, reword(envelope.message, only)),
      body: [...evidenceOf(only ?? {}), ...body],
      nextStep: nextStep(envelope, only),
    };
  }
  // One sentence on rows that all went well only counts them.
  const addsNothing = envelope.status === 'ok' && !envelope.message.includes('. ');
  return {
    rows: rows.flatMap((row) => [
      ...headline(row, (row.message.includes(row.name) ? '' : `${row.name}: `) + reword(row.message, row)),
      ...evidenceOf(row),
      ...nextStep(row, row),
    ]),
    message: addsNothing ? [] : headline(envelope, reword(envelope.message)),
    body,
    nextStep: rows.some(({ error }) => error?.hint === envelope.error?.hint) ? [] : nextStep(envelope),
  };
}

/** A TZ that only the system can read, such as `CET-1CEST`, is no reason to fail a command. */
function timeZoneOf(settings: Settings): string | undefined {
  try {
    return settings.get(TIME_ZONE_SETTING);
  } catch (error) {
    if (!toAppError(error)) throw error;
    return undefined;
  }
}

/** Prints one tool's replies. Each stream gets a person's form if it is a terminal, and else the fixed one. */
export function printerFor<Services>(
  { definition, catalogue, context }: Runtime<Services>,
  { stdout, stderr, env }: Terminal,
  name: string,
): { json: (envelope: Envelope) => void; reply: Print; notice: Print } {
  const tool = catalogue.find(name);
  const write = (stream: Terminal['stdout'], view: () => View, piped: () => string): void => {
    const screen = stream.isTTY && screenOf(stream, env, timeZoneOf(context.settings));
    const text = screen ? draw(view(), screen) : piped();
    if (text) stream.write(`${text}\n`);
  };
  const nothing = (): string => '';
  return {
    json: (envelope) => void stdout.write(`${JSON.stringify(envelope, null, 2)}\n`),
    notice(envelope, args) {
      const view = (): View => [{ prose: rewordingFor(definition, tool, args, envelope)(envelope.message) }];
      write(stderr, view, () => envelope.message);
    },
    reply(envelope, args) {
      const { data, status } = envelope;
      let parts: ReturnType<typeof partsOf> | undefined;
      const part = (key: keyof NonNullable<typeof parts>) => (): View =>
        (parts ??= partsOf(tool, envelope, rewordingFor(definition, tool, args, envelope)))[key];
      const messages = status === 'error' ? stderr : stdout;
      const style = STYLES[status];
      const table = (heading: string[], rows: string[][]): string =>
        formatTable(heading, rows, paintFor(stdout, env));
      // The rows hold the next steps, so they follow an error to the terminal if stdout is piped.
      write(stdout.isTTY ? stdout : messages, part('rows'), nothing);
      write(messages, part('message'), () =>
        style ? paintFor(messages, env)(style, renderHeadline(envelope)) : renderHeadline(envelope),
      );
      write(stdout, part('body'), () =>
        data && tool.cli?.render ? tool.cli.render(data) : renderData(data, table),
      );
      write(messages, part('nextStep'), nothing);
    },
  };
}

import { AppError, countOf, listSome } from '@quarterdeck/base';
import {
  type Call,
  failedRow,
  fromRows,
  itemsThatFit,
  jsonBytes,
  type Outcome,
  PAGE_BYTES,
  type ResultRow,
} from '@quarterdeck/mcp-core';
import pLimit, { type LimitFunction } from 'p-limit';
import * as z from 'zod';
import { AgentName, NamePattern } from './agent.js';
import type { Directory } from './services/directory.js';

/**
 * The client's transport keeps their requests within Coder's rate limit.
 * @limit Agents that one call acts on at a time. The others wait.
 */
const CONCURRENCY = 8;
/** @limit Agents that one call may act on, by name or pattern. More are refused. */
const MAX_AGENTS = 200;
const MAX_ROWS_BESIDE_NAMES = 50;
const RANKS = { error: 0, warning: 1, ok: 2 };

/** The call as the work on one agent sees it. */
export interface AgentCall extends Call {
  directory: Pick<Directory, 'find' | 'require' | 'notFound'>;
  /** Lets the next agent begin during this one's long wait. */
  outsideLimit?: <T>(wait: Promise<T>) => Promise<T>;
}

type Context = Call & { services: { directory: Directory } };

/** Extend it with a tool's own arguments, and give the tool `cli.positional` with `agent_name`. */
export const AgentSelection = z.object({
  agent_name: AgentName.optional(),
  agent_names: z.array(AgentName).min(1).max(MAX_AGENTS).optional(),
  name_pattern: NamePattern.optional(),
  dry_run: z.boolean().default(false),
});
export type AgentSelection = z.output<typeof AgentSelection>;

type Row<Data> = ResultRow & Partial<Data>;
/** `matched` names every agent that a pattern reached, also where the reply has no room for all rows. */
type Several<Data> = { matched?: string[]; results: Row<Data>[] };
type Work<Data> = (name: string, call: AgentCall) => Promise<Outcome<Data>>;

/** Each name once, ignoring case, so that no agent gets the same write twice. None for a pattern. */
export function selectedNames({ agent_name, agent_names, name_pattern }: Partial<AgentSelection>): string[] {
  if ([agent_name, agent_names, name_pattern].filter((given) => given !== undefined).length !== 1) {
    throw new AppError('invalid_input', 'Give either agent_name, agent_names or name_pattern.', {
      hint: 'Use agent_name for one agent, and one of the others for several. list_agents has the names.',
    });
  }
  const names = agent_name === undefined ? (agent_names ?? []) : [agent_name];
  const keys = names.map((name) => name.toLowerCase());
  return names.filter((name, index) => keys.indexOf(name.toLowerCase()) === index);
}

/** Waits for a place in the limit, and returns the function that frees it. */
function takePlace(limit: LimitFunction): Promise<() => void> {
  return new Promise((taken) => void limit(() => new Promise<void>((free) => taken(free))));
}

/**
 * A row for each name, in order, holding its outcome's data. One agent's failure does not stop the others.
 * Nothing is begun after a cancellation or the deadline.
 */
export async function forEachAgent<Data extends object>(
  names: readonly string[],
  { services, ...call }: Context,
  work: Work<Data>,
  listed?: AgentCall['directory'],
): Promise<Row<Data>[]> {
  const limit = pLimit(CONCURRENCY);
  const directory = listed ?? (await services.directory.readFor(names, call.signal));
  let done = 0;
  const rowOf = async (name: string): Promise<ResultRow> => {
    let freePlace = await takePlace(limit);
    const each: AgentCall = {
      ...call,
      directory,
      // Progress counts agents; their own steps would make it jump about.
      progress: () => {},
      outsideLimit(wait) {
        freePlace();
        return wait.finally(async () => (freePlace = await takePlace(limit)));
      },
    };
    try {
      call.signal.throwIfAborted();
      if (call.deadline.hasPassed) throw notBegun();
      const { data, ...outcome } = await work(name, each);
      return { name, success: outcome.status !== 'error', ...outcome, ...rowFields(data) };
    } catch (error) {
      return failedRow(name, error);
    } finally {
      freePlace();
    }
  };
  return Promise.all(
    names.map(async (name) => {
      const row = await rowOf(name);
      call.progress({ message: `${name}: ${row.message}`, done: ++done, total: names.length });
      return row as Row<Data>;
    }),
  );
}

/**
 * A tool's whole outcome: the work's own for `agent_name`, and rows in `data.results` for several agents.
 *
 * @example actOnSelection(input, context, 'Stopped', (name, call) => stop(name, call))
 */
export async function actOnSelection<Data extends object>(
  selection: AgentSelection,
  context: Context,
  verb: string,
  work: Work<Data>,
): Promise<Outcome<Data | Several<Data>>> {
  const outcome = await actOnEach(selection, context, verb, work);
  return selection.dry_run ? { ...outcome, message: `Nothing was changed. ${outcome.message}` } : outcome;
}

async function actOnEach<Data extends object>(
  selection: AgentSelection,
  context: Context,
  verb: string,
  work: Work<Data>,
): Promise<Outcome<Data | Several<Data>>> {
  const { agent_name, name_pattern: pattern } = selection;
  const { directory } = context.services;
  const given = selectedNames(selection);
  if (agent_name !== undefined) return work(agent_name, { ...context, directory });
  const found = pattern === undefined ? undefined : await directory.matching(pattern, context.signal);
  const matched = found?.names;
  if (matched && matched.length > MAX_AGENTS) {
    throw new AppError('limit_exceeded', `"${pattern}" matches ${matched.length} agents. Nothing was done.`, {
      hint: `Use a pattern that matches at most ${MAX_AGENTS}.`,
    });
  }
  const results = await forEachAgent(matched ?? given, context, work, found?.directory);
  // A reply that is too large loses its last rows, so the successful ones go last.
  const isTooLarge = jsonBytes({ matched, results }) > PAGE_BYTES;
  if (isTooLarge) results.sort((a, b) => RANKS[a.status] - RANKS[b.status]);
  const outcome = fromRows({ matched, results }, { verb, noun: 'agent' });
  // A second list of names, of the agents that a deletion kept, must fit as well.
  const room = PAGE_BYTES - 2 * jsonBytes(matched);
  // Left to the usual cut, the names would be shortened along with the rows.
  const shown = matched && isTooLarge ? itemsThatFit(results.slice(0, MAX_ROWS_BESIDE_NAMES), room) : results;
  const dropped = results.flatMap((row) => ('dropped' in row && row.dropped) || []).length;
  const sentences = [
    outcome.message,
    dropped > 0 && `Dropped ${countOf(dropped, 'queued message')}, whose texts are only in the rows shown.`,
    matched && `The pattern matched ${listSome(matched, 10)}.`,
    shown.length < results.length &&
      `matched names them all; there is room for ${countOf(shown.length, 'row')}, failures first.`,
  ];
  return { ...outcome, message: sentences.filter(Boolean).join(' '), data: { matched, results: shown } };
}

/** A row has its own `name` and `status`, so the agent's status becomes `agent_status`. */
function rowFields(data: object = {}): object {
  return Object.fromEntries(
    Object.entries(data)
      .filter(([key]) => key !== 'agent_name')
      .map(([key, value]) => [key === 'status' ? 'agent_status' : key, value]),
  );
}

export function notBegun(): AppError {
  return new AppError('timeout', 'Time ran out before its turn; nothing was done.', {
    hint: 'Call again for it.',
  });
}

import {
  type Call,
  failedRow,
  fromRows,
  mapConcurrently,
  type Outcome,
  type ResultRow,
  ToolError,
} from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { AgentName } from './agent.js';

/** Agents handled at once. The client's transport keeps their requests within Coder's rate limit. */
const CONCURRENCY = 8;

/** Extend it with a tool's own arguments, and give the tool `cli.positional` with `agent_name`. */
export const AgentSelection = z.object({
  agent_name: AgentName.optional(),
  agent_names: z.array(AgentName).min(1).max(200).optional().describe('Several, instead of agent_name.'),
});
export type AgentSelection = z.output<typeof AgentSelection>;

export type AgentRow<Data> = ResultRow & Partial<Data>;
type Work<Data> = (name: string, call: Call) => Promise<Outcome<Data>>;

/** Each name once, ignoring case, so that no agent gets the same write twice. */
export function selectedNames({ agent_name, agent_names }: AgentSelection): string[] {
  if ((agent_name === undefined) === (agent_names === undefined)) {
    throw new ToolError('invalid_input', 'Give either agent_name or agent_names.', {
      hint: 'Use agent_name for one agent and agent_names for several. list_agents has the names.',
    });
  }
  const names = agent_names ?? [agent_name!];
  const keys = names.map((name) => name.toLowerCase());
  return names.filter((name, index) => keys.indexOf(name.toLowerCase()) === index);
}

/**
 * A row for each name, in order, holding its outcome's data. One agent's failure does not stop the others.
 * Nothing is begun after the deadline, so work that waits should do so once all the writes are sent.
 */
export function forEachAgent<Data extends object>(
  names: readonly string[],
  call: Call,
  work: Work<Data>,
): Promise<AgentRow<Data>[]> {
  // Progress counts agents; their own steps would make it jump about.
  const quiet: Call = { ...call, progress: () => {} };
  let done = 0;
  const rowOf = async (name: string): Promise<ResultRow> => {
    call.signal.throwIfAborted();
    try {
      if (Date.now() >= call.deadline) throw notBegun();
      const { data, ...outcome } = await work(name, quiet);
      return { name, success: outcome.status !== 'error', ...outcome, ...rowFields(data) };
    } catch (error) {
      return failedRow(name, error);
    }
  };
  return mapConcurrently(names, CONCURRENCY, async (name) => {
    const row = await rowOf(name);
    call.progress({ message: `${name}: ${row.message}`, done: ++done, total: names.length });
    return row as AgentRow<Data>;
  });
}

/**
 * A tool's whole outcome: the work's own for `agent_name`, and rows in `data.results` for `agent_names`.
 *
 * @example actOnSelection(input, call, 'Stopped', (name, call) => stop(name, call))
 */
export async function actOnSelection<Data extends object>(
  selection: AgentSelection,
  call: Call,
  verb: string,
  work: Work<Data>,
): Promise<Outcome<Data | { results: AgentRow<Data>[] }>> {
  const names = selectedNames(selection);
  if (selection.agent_name !== undefined) return work(selection.agent_name, call);
  return fromRows({ results: await forEachAgent(names, call, work) }, { verb, noun: 'agent' });
}

/** A row has its own `name` and `status`, so the agent's status becomes `agent_status`. */
function rowFields(data: object = {}): object {
  return Object.fromEntries(
    Object.entries(data)
      .filter(([key]) => key !== 'agent_name')
      .map(([key, value]) => [key === 'status' ? 'agent_status' : key, value]),
  );
}

function notBegun(): ToolError {
  return new ToolError('timeout', 'Time ran out before its turn; nothing was done.', {
    hint: 'Call again for it.',
  });
}

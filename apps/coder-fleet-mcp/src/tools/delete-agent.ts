import { changes, ok, type Outcome, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { STATUSES, WaitSeconds } from '../agent.js';
import { actOnSelection, type AgentCall, AgentSelection } from '../bulk.js';
import { defineTool } from '../define-tool.js';
import type { Services } from '../services.js';
import { risksOf } from '../services/deletion.js';
import { statusOf } from '../services/status.js';
import { oneOrMany } from './shared/selection.js';

const output = oneOrMany({
  agent_name: z.string(),
  status: z.enum(STATUSES),
  busy: z.boolean(),
  changes_without_pull_request: z.boolean().nullable(),
  needs_force: z.boolean(),
  // Of a dry run. A client shows it to the person who approves the deletion.
  effect: z.string(),
});
type Result = Outcome<z.input<typeof output>>;

async function preview(
  name: string,
  { directory, signal }: AgentCall,
  force: boolean,
  agents: Services['agents'],
): Promise<Result> {
  const { workspace, conversation } = await directory.find(name, signal);
  if (!workspace && (await agents.leftovers(name, signal)).length > 0)
    return ok(`Would archive the chat of "${name}". Its workspace is gone.`, {
      agent_name: name,
      status: 'deleted',
      effect: `Archive the chat of "${name}". Its workspace is gone.`,
    });
  if (!workspace || !conversation) throw await directory.notFound(name, { workspace }, signal);
  const record = { workspace, conversation };
  const risks = risksOf(record);
  const notes = [
    risks.busy && 'It is busy.',
    risks.changes_without_pull_request && 'It has changes with no pull request.',
    risks.needs_force && !force && 'It needs force.',
  ].filter(Boolean);
  const data = { agent_name: record.workspace.name, status: statusOf(record).status, ...risks };
  const unknown =
    risks.changes_without_pull_request === null ? ["Coder does not know a task's changes."] : [];
  const target = [`"${data.agent_name}".`, ...notes, ...unknown].join(' ');
  return (notes.length > 0 ? warning : ok)(`Would delete ${target}`, { ...data, effect: `Delete ${target}` });
}

export const deleteAgent = defineTool({
  name: 'delete_agent',
  title: 'Delete agents',
  description:
    "Deletes agents' workspaces with all their files, then archives their chats. It cannot be undone; dry_run shows what is at risk.",
  input: AgentSelection.extend({
    dry_run: z.boolean().default(false),
    force: z.boolean().default(false).describe('For an agent not created here.'),
    timeout_seconds: WaitSeconds,
  }),
  output,
  annotations: changes({ destructive: true, idempotent: true }),
  cli: { positional: ['agent_name'], several: { list: 'agent_names' } },
  async handler({ dry_run, force, ...selection }, context) {
    if (dry_run) {
      const outcome = await actOnSelection(selection, context, 'Would delete', (name, call) =>
        preview(name, call, force, context.services.agents),
      );
      return { ...outcome, message: `Nothing was deleted. ${outcome.message}` };
    }
    return actOnSelection(selection, context, 'Deleted', async (wanted, call): Promise<Result> => {
      const { name, status, unfinished } = await context.services.deleter.delete(wanted, { force }, call);
      const done = status === 'deleted' ? `Deleted "${name}".` : `"${name}" is being deleted.`;
      const data = { agent_name: name, status };
      return unfinished
        ? warning(`${done} ${unfinished} Call delete_agent again to finish.`, data)
        : ok(done, data);
    });
  },
});

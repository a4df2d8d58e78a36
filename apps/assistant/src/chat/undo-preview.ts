import type { Reply } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import type { CallOptions, ToolServer } from '../servers/tool-server.js';
import { takesArgument } from './offered-tools.js';

export const UNDO_TOOL = 'undo_todo_change';

const CONSEQUENCE =
  'A todo whose last change was its adding is deleted, and can be restored. Undoing a completion removes the next repeat that it made.';

const WithId = z.object({ id: z.int() });
const Selected = z.object({ todo: WithId.optional(), results: z.array(WithId).optional() }).catch({});
const Listed = z.object({ todos: z.array(WithId.extend({ title: z.string() })) }).catch({ todos: [] });

/** What an undo would do. `undos` is how many todos it reaches, and is absent where that is not known. */
interface UndoPreview {
  description?: string;
  undos?: number;
  refusal?: Reply;
}

/** An undo has no dry run, so any todo that it names may be one that it deletes. */
export async function previewUndo(
  server: ToolServer,
  { id, ids }: Record<string, unknown>,
  options: CallOptions,
): Promise<UndoPreview> {
  // Without an id the server changes nothing, and says which todo was changed last.
  if ((id ?? ids ?? null) === null) return {};
  const unknown = { description: `Undo the last change of these todos.\n${CONSEQUENCE}` };
  if (!server.tools.some((tool) => tool.name === 'delete_todo' && takesArgument(tool, 'dry_run')))
    return unknown;
  // The server reads ids in many spellings, and a deletion's dry run reads them as an undo does.
  const preview = await server.call('delete_todo', { id, ids, dry_run: true }, options);
  if (!preview.envelope.success) return { refusal: preview };
  const { todo, results = todo && [todo] } = Selected.parse(preview.envelope.data);
  if (!results) return unknown;

  const latest = await server.call('list_todos', { status: 'all', sort: 'updated_at', limit: 100 }, options);
  const titles = new Map(
    Listed.parse(latest.envelope.data).todos.map((each) => [each.id, ` "${each.title}"`]),
  );
  const lines = results.map((each) => `Undo the last change of todo ${each.id}${titles.get(each.id) ?? ''}.`);
  return { description: [...lines, CONSEQUENCE].join('\n'), undos: results.length };
}

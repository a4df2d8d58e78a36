import type { Edit } from '../store/edit.js';
import type { Step } from './change.js';

/** Deletes or restores todos. */
export async function moveTodos(edit: Edit, ids: number[], to: 'deleted' | 'restored'): Promise<Step[]> {
  const steps: Step[] = [];
  for (const row of await edit.get(ids)) {
    const shelf = to === 'deleted' ? to : row.status;
    const isMoved = shelf !== row.shelf;
    edit.remember(row, { columns: isMoved ? await edit.save(row, { shelf }) : {} });
    steps.push({ id: row.id, verb: isMoved ? (to === 'deleted' ? 'Deleted' : 'Restored') : undefined });
  }
  return steps;
}

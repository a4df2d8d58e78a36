import type { Todo } from './todo.js';

/** A todo as the editor's fields hold it. */
export interface Draft {
  title: string;
  description: string;
  due: string;
  priority: string;
  tags: string;
  recurrence: string;
  /** 0 stands for none. */
  parent: number;
  blockers: number[];
}

export function draftOf(todo: Todo): Draft {
  return {
    title: todo.title,
    description: todo.description ?? '',
    due: (todo.due_local ?? todo.due_date ?? '').slice(0, 16).replace('T', ' '),
    priority: todo.priority,
    tags: todo.tags?.join(', ') ?? '',
    recurrence: todo.recurrence ?? '',
    parent: todo.parent_id ?? 0,
    blockers: todo.blocked_by ?? [],
  };
}

const tagsIn = ({ tags }: Draft): string[] =>
  tags.split(',').flatMap((tag) => tag.trim().toLowerCase() || []);

const without = <T>(items: T[], others: T[]): T[] => items.filter((item) => !others.includes(item));

/**
 * The arguments for what was edited and no more, so that saving undoes nothing that the chat did meanwhile.
 * A list that can only be sent whole gets the edit applied to `latest`, the todo as it was last read.
 */
export function changesOf(before: Draft, after: Draft, latest: Todo, takesTagEdits: boolean): object {
  const differs = (key: keyof Draft): boolean => String(before[key]) !== String(after[key]);
  const edited = <T>(list: T[], old: T[], now: T[]): T[] => [
    ...new Set([...without(list, without(old, now)), ...without(now, old)]),
  ];
  const oldTags = tagsIn(before);
  // The board writes a tag with a sign, so people type one.
  const tags = tagsIn(after).map((tag) => (oldTags.includes(tag) ? tag : tag.replace(/^#(?=[^#])/, '')));
  const [added, removed] = [without(tags, oldTags), without(oldTags, tags)];
  return {
    ...(differs('title') && { title: after.title }),
    ...(differs('description') && { description: after.description }),
    ...(differs('due') && { due_date: after.due.trim().replace(/^([\d-]{10}) (\d\d:\d\d)$/, '$1T$2') }),
    ...(differs('priority') && { priority: after.priority }),
    ...(differs('recurrence') && { recurrence: after.recurrence }),
    ...(differs('parent') && { parent_id: after.parent }),
    ...(differs('blockers') && {
      blocked_by: edited(latest.blocked_by ?? [], before.blockers, after.blockers),
    }),
    ...(takesTagEdits
      ? { ...(added.length > 0 && { add_tags: added }), ...(removed.length > 0 && { remove_tags: removed }) }
      : added.length + removed.length > 0 && { tags: edited(latest.tags ?? [], oldTags, tags) }),
  };
}

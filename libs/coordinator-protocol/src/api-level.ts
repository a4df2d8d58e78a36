/** What each level of the API brought, from level 1 on. Add one for fields that an older peer would ignore without a word. */
export const API_ADDITIONS = [
  'Sessions, runs, waits and plain worktrees.',
  'Requests, steering, spending limits, and batches of events.',
  'Options for worktrees, checks, and jobs.',
  'Owners, scopes, calls on behalf of a user, and sandboxes.',
  'What needs a person, `task`, `last_check`, sessions by reference and by time of merge, and merges made with git.',
];

export const API_LEVEL = API_ADDITIONS.length;

/** Our coordinator sends its level in this header. Without it, it is at level 1. */
export const API_LEVEL_HEADER = 'x-quarterdeck-api-level';

/**
 * Raised when the API gains fields that an older peer would ignore without a word.
 * 1: sessions, runs and waits. 2: requests, steering, limits on cost, and batches of events.
 * 3: options for worktrees, checks, and jobs. 4: owners, scopes, calls on behalf of a user, and sandboxes.
 * 5: what needs a person, sessions by reference and by time of merge, and merges that were made with git.
 */
export const API_LEVEL = 5;

/** Our coordinator sends its level in this header. Without it, it is at level 1. */
export const API_LEVEL_HEADER = 'x-quarterdeck-api-level';

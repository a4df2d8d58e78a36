import type { Can } from '../data/access.js';

/** No schema says whether a date may be in words. A server that reads recurrences reads such dates too. */
export const readsWords = (can: Can, tool: string): boolean => can(tool, 'recurrence');

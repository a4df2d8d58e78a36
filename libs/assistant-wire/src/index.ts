// What the assistant and its page say to each other. Types only, so the page bundles nothing of Node's.
export type * from './chat.js';
export type * from './inbox.js';
export type * from './rules.js';
export type * from './sign-in.js';
export type * from './status.js';
export type * from './supervision.js';
export type * from './threads.js';

// Loaded at the first call: Kysely and the calendar would slow the server's start.
export { Calendar } from '../calendar.js';
export { toTodo } from './rows.js';
export { databaseOptions, Store } from './store.js';

import {
  type Redactor,
  type ServiceContext,
  type Settings,
  TIME_ZONE_SETTING,
  unlessAborted,
} from '@quarterdeck/base';
import type { Calendar, Store } from './store/index.js';
import type { TodoRow } from './store/schema.js';
import type { Todo } from './todo.js';

export interface Services {
  settings: Settings;
  redactor: Redactor;
  /** The store, with the calendar of a call. It opens at first use, and again after a failure. */
  open(
    zone: string | undefined,
    signal: AbortSignal,
  ): Promise<{ store: Store; calendar: Calendar; show: (row: TodoRow) => Todo }>;
  close(): Promise<void>;
}

export async function createServices({ settings, redactor }: ServiceContext): Promise<Services> {
  const defaultZone = settings.get(TIME_ZONE_SETTING);
  const { Calendar, Store, toTodo } = await import('./store/index.js');
  let opening: Promise<Store> | undefined;
  let opened: Store | undefined;
  return {
    settings,
    redactor,
    async open(zone, signal) {
      opening ??= Store.open(settings).then(
        (store) => (opened = store),
        (error: unknown) => {
          opening = undefined;
          throw error;
        },
      );
      const store = opened ?? (await unlessAborted(opening, signal));
      const calendar = new Calendar(zone ?? defaultZone);
      return { store, calendar, show: (row) => toTodo(row, calendar) };
    },
    // A database that is still being reached has nothing to finish.
    close: async () => opened?.close(),
  };
}

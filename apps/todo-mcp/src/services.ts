import {
  type Redactor,
  type ServiceContext,
  TIME_ZONE_SETTING,
  type Settings,
  unlessAborted,
} from '@quarterdeck/base';
import type { TodoList } from './list/todo-list.js';
import type { Store } from './store/store.js';

export interface Services {
  settings: Settings;
  redactor: Redactor;
  /** The list, on the calendar of a call. Its database opens at first use, and again after a failure. */
  open(zone: string | undefined, signal: AbortSignal): Promise<TodoList>;
  close(): Promise<void>;
}

export async function createServices({ settings, redactor }: ServiceContext): Promise<Services> {
  const defaultZone = settings.get(TIME_ZONE_SETTING);
  const [{ TodoList }, { Store }] = await Promise.all([
    import('./list/todo-list.js'),
    import('./store/store.js'),
  ]);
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
      return new TodoList(opened ?? (await unlessAborted(opening, signal)), zone ?? defaultZone, redactor);
    },
    // A database that is still being reached has nothing to finish.
    close: async () => opened?.close(),
  };
}

import type { Principal } from '@quarterdeck/auth';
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
  /** The list as the caller sees it, on the calendar of a zone. Tools reach todos in no other way. */
  open(call: { principal: Principal; signal: AbortSignal }, zone?: string): Promise<TodoList>;
  /** Every owner's todos, for the terminal's import and export. */
  openForOperator(signal: AbortSignal): Promise<Store>;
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
  /** The database opens at first use, and again after a failure. */
  const openStore = async (signal: AbortSignal): Promise<Store> => {
    opening ??= Store.open(settings).then(
      (store) => (opened = store),
      (error: unknown) => {
        opening = undefined;
        throw error;
      },
    );
    return opened ?? unlessAborted(opening, signal);
  };
  return {
    settings,
    redactor,
    open: async ({ principal, signal }, zone = defaultZone) =>
      new TodoList(await openStore(signal), principal, zone, redactor),
    openForOperator: openStore,
    // A database that is still being reached has nothing to finish.
    close: async () => opened?.close(),
  };
}
